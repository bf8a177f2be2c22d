// Runs ssh: devices against an sshd that the test starts on loopback, with keys of its own.

#include <arpa/inet.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <pwd.h>

#include <csignal>
#include <filesystem>

#include "assay/diff.hpp"
#include "harness.hpp"
#include "support/descriptor.hpp"
#include "support/text.hpp"

namespace assay::test {
namespace {

int free_port() {
    const Descriptor socket(::socket(AF_INET, SOCK_STREAM, 0));
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    EXPECT_EQ(::bind(socket.get(), reinterpret_cast<sockaddr*>(&address), size), 0);
    ::getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size);
    return ntohs(address.sin_port);
}

class Ssh : public testing::Test {
protected:
    void SetUp() override {
        const std::optional<std::string> sshd = find_program("sshd", {"/usr/sbin"});
        if (!sshd || !find_program("ssh")) {
            GTEST_SKIP() << "there is no OpenSSH client and server here";
        }
        for (const char* key : {"host_key", "user_key"}) {
            ASSERT_EQ(run_process({"ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder.path(key)}).status, 0);
        }
        std::error_code ignored;
        std::filesystem::create_directory("/run/sshd", ignored);  // An sshd that root starts insists on it.
        const std::string settings = fmt::format(
            "ListenAddress 127.0.0.1:{}\nHostKey {}\nAuthorizedKeysFile {}\nPidFile none\nStrictModes no\n"
            "PasswordAuthentication no\nKbdInteractiveAuthentication no\nUsePAM no\n",
            port, folder.path("host_key"), folder.path("user_key.pub"));
        const Descriptor log(::open(folder.write("log", "").c_str(), O_WRONLY));
        server_.emplace(std::vector<std::string>{*sshd, "-D", "-e", "-f", folder.write("sshd_config", settings)},
                        std::vector<Process::Redirection>{{log.get(), STDERR_FILENO}});
        ASSERT_TRUE(eventually([&] { return !folder.read("log").empty(); }));
        ASSERT_THAT(folder.read("log"), HasSubstr("listening"));

        const std::string known =
            folder.write("known_hosts", fmt::format("[127.0.0.1]:{} {}", port, folder.read("host_key.pub")));
        const std::string client =
            fmt::format("ssh -F none -i {} -o IdentitiesOnly=yes -o BatchMode=yes -o UserKnownHostsFile={}",
                        folder.path("user_key"), known);
        ::setenv("ASSAY_SSH", client.c_str(), 1);

        // A path that a shell would split, for a program that notes how much it is sent.
        const std::string program = folder.write(
            "far side's assay",
            fmt::format("#!/bin/sh\ntee {} | {} \"$@\"\n", folder.path("sent"), shell_word(program_path())));
        std::filesystem::permissions(program, std::filesystem::perms::owner_all);
        ::setenv("ASSAY_REMOTE_PROGRAM", program.c_str(), 1);
    }

    void TearDown() override {
        ::unsetenv("ASSAY_SSH");
        ::unsetenv("ASSAY_REMOTE_PROGRAM");
    }

    [[nodiscard]] std::string address(const std::string& device) const {
        return fmt::format("ssh://{}@127.0.0.1:{}/{}", ::getpwuid(::geteuid())->pw_name, port, device);
    }

    TemporaryFolder folder;
    int port = free_port();

private:
    std::optional<Process> server_;
};

TEST_F(Ssh, RunsRowsAndSurvivesAFaultAndALostConnection) {
    const std::vector<pid_t> before = children_of(::getpid());
    const std::shared_ptr<Device> far = open_device(address("model"));
    const Probe probe(far, Snippet("div.full.f32 q, a, b"));
    const auto divide = [&] { return first_outputs(probe, {{0x42840000, 0x42040000}}); };
    EXPECT_THAT(divide(), ElementsAre(0x3fffffff));
    EXPECT_EQ(probe.receipt().device.id, address("model"));
    EXPECT_THAT(failure_of([&] { by_thread(far, "ld.global.u32 d, [a]", 1); }), fails(3, "snippet, line 1", "address"));

    for (const pid_t child : children_of(::getpid())) {
        if (std::ranges::count(before, child) == 0) {
            ::kill(child, SIGKILL);
        }
    }
    EXPECT_THAT(failure_of(divide), fails(3, "signal 9"));
    EXPECT_THAT(divide(), ElementsAre(0x3fffffff));
}

TEST_F(Ssh, ReducesASweepAtTheFarEnd) {
    const std::shared_ptr<Device> far = open_device(address("model"));
    const DiffReport report = diff(Probe(far, Snippet("min.u32 d, a, 1000")), Probe(far, Snippet("min.u32 d, a, 3000")),
                                   SweepOptions{.ranges = {{"a", {0, (1 << 21) - 1}}}});
    EXPECT_EQ(report.different, (1 << 21) - 1001);
    EXPECT_EQ(report.max_ulp(), 2000);
    EXPECT_LT(folder.read("sent").size(), 1 << 17);  // The inputs alone are 8 MiB.
}

TEST_F(Ssh, TakesTheOptionsForHazardsAlong) {
    const auto run_race = [&](const std::string& option) {
        return run_process({program_path(), "run",
                            ".shared .u32 s; st.shared.u32 [s], a; ld.volatile.shared.u32 d, [s];", "--in=a", "--out=d",
                            "--group-size=64", "--range=a=1:64", "--all", option, "--device=" + address("model")})
            .status;
    };
    EXPECT_EQ(run_race("--ignore=another's kernel"), 3);
    EXPECT_EQ(run_race("--ignore=assay_*"), 0);
    EXPECT_EQ(run_race("--unchecked"), 0);
}

TEST_F(Ssh, SaysWhyTheFarDeviceIsNotAvailable) {
    const std::string marker = folder.path("marker");
    EXPECT_THAT(failure_of([&] { open_device(address("x; touch " + marker)); }),
                fails(4, "no device called 'x; touch"));
    EXPECT_FALSE(std::filesystem::exists(marker));
    ::setenv("ASSAY_REMOTE_PROGRAM", folder.path("absent").c_str(), 1);
    EXPECT_THAT(failure_of([&] { open_device(address("model")); }), fails(4, "status 127", "ASSAY_REMOTE_PROGRAM"));
}

}  // namespace
}  // namespace assay::test
