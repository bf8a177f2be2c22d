// The client's side of the pipe: exec: devices, and the command that ssh: makes.

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "assay/diff.hpp"
#include "backend/pipe/route.hpp"
#include "harness.hpp"
#include "kernels.hpp"
#include "messages.hpp"
#include "support/text.hpp"

namespace assay::test {
namespace {

std::shared_ptr<Device> open_toy() {
    return open_device("exec:python3 " + shell_word(source_path("examples/toy_emulator.py")));
}

TEST(BaseServer, IsADeviceThatCanBeCompared) {
    const std::shared_ptr<Device> toy = open_toy();
    EXPECT_THAT(first_outputs(Probe(toy, Snippet("add.u32 d, a, b")), {{1, 2}, {0xffffffff, 3}}), ElementsAre(3, 2));
    EXPECT_THAT(failure_of([&] { by_thread(toy, "popc.b32 d, a", 1); }), fails(3, "the toy knows only"));

    // PTX shifts everything out from a count of 32 on, and the toy wraps the count.
    const Snippet shift("shl.b32 d, a, b");
    const SweepOptions sweep{.ranges = {{"b", {0, 39}}}, .values = {{"a", {1}}}};
    const DiffReport report = diff(Probe(open_device("model"), shift), Probe(toy, shift), sweep);
    EXPECT_EQ(report.different, 8);
    EXPECT_THAT(report.examples.at(0).inputs, ElementsAre(1, 32));
}

TEST(ForkedProcess, GetsAPeerOfItsOwnAndLeavesItsParents) {
    const auto adds_up = [](const Probe& probe, uint64_t first) {
        bool is_right = true;
        for (uint64_t number = first; number < first + 200; ++number) {
            is_right &= first_outputs(probe, {{number, 5}}) == Bits{number + 5};
        }
        return is_right;
    };
    for (const auto& open : std::vector<std::function<std::shared_ptr<Device>()>>{
             [] { return try_device("worker"); }, [] { return try_device("pipe"); }, open_toy}) {
        std::optional<Probe> probe(std::in_place, open(), Snippet("add.u32 d, a, b"));
        ASSERT_TRUE(adds_up(*probe, 0));
        const pid_t child = ::fork();
        if (child == 0) {
            bool is_right = false;
            failure_of([&] { is_right = adds_up(*probe, 1000); });
            probe.reset();
            ::_exit(is_right ? 0 : 1);
        }
        EXPECT_TRUE(adds_up(*probe, 2000));
        int status = -1;
        ::waitpid(child, &status, 0);
        EXPECT_EQ(status, 0);
        EXPECT_TRUE(adds_up(*probe, 3000));
    }
}

TEST(BaseServer, RefusesWhatItsOpcodesCannotCarry) {
    const std::shared_ptr<Device> toy = open_toy();
    EXPECT_THAT(failure_of([&] { by_thread(toy, "not.b32 d, a", 1, {.opt_level = 0}); }),
                fails(4, "optimisation level"));
    Launch launch{.module = conformance_module(toy->info()), .kernel = "scale"};
    EXPECT_THAT(failure_of([&] { toy->run(launch); }), fails(4, "several kernels"));
    launch.arguments.resize(4);
    EXPECT_THAT(failure_of([&] { toy->run(launch); }), fails(4, "arguments other than the buffers"));
}

/// Servers that print what they are given, whatever they are asked.
class BadServer : public testing::Test {
protected:
    /// It has only the base opcodes if it ends on the handshake.
    std::string failure_with(const std::string& replies, bool is_base, const std::string& then = "cat >/dev/null") {
        const std::string test_first_byte = is_base ? "[ $(head -c 1 | od -An -tu1) = 1 ] || exit 0; " : "";
        const std::string script =
            test_first_byte + "cat " + shell_word(folder_.write("replies", replies)) + "; " + then;
        return failure_of([&] {
            by_thread(open_device("exec:sh -c " + shell_word(script)), "not.b32 d, a", 1,
                      {.group_size = 1, .timeout = Seconds(0.05)});
        });
    }

    static std::string greeting() {
        return sized(128,
                     u32(1) + text("id") + text("name") + text("sm_90a") + text("") + text("") + text("8.0") + op(0));
    }

    const std::string start_ = op(1) + op(4) + u64(0);
    const std::string compiled_ = sized(128, text("") + u32(0));
    TemporaryFolder folder_;
};

TEST_F(BadServer, WithTheBaseOpcodesGetsAClearError) {
    EXPECT_EQ(failure_with(start_ + op(5) + u32(1) + u32(4) + u32(0) + op(2), true), "no error");
    EXPECT_THAT(failure_with(start_ + op(2), true), fails(4, "lacks buffer 1"));
    EXPECT_THAT(failure_with(start_ + op(5) + u32(7) + u32(4), true), fails(4, "buffer 7"));
    EXPECT_THAT(failure_with(start_ + op(5) + u32(1) + u32(0xffffffff), true), fails(4, "4,294,967,295 bytes"));
    EXPECT_THAT(failure_with(start_ + op(3) + u32(0xffffffff), true), fails(4, "over the limit"));
    EXPECT_THAT(failure_with(start_ + op(9), true), fails(4, "opcode, 9"));
    EXPECT_THAT(failure_with(start_, true, "exit 7"), fails(4, "exited with status 7"));
    EXPECT_THAT(failure_with(start_, true), fails(3, "time-out"));
}

TEST_F(BadServer, WithOurOpcodesGetsAClearError) {
    EXPECT_EQ(failure_with(greeting() + compiled_ + sized(128, f64(0) + u32(0)), false), "no error");
    EXPECT_THAT(failure_with("Welcome!\n", false), fails(4, "byte 87", "print nothing else"));
    EXPECT_THAT(failure_with(op(128) + u32(0xffffffff), false), fails(4, "over the limit"));
    EXPECT_THAT(failure_with(greeting() + sized(128, "x"), false), fails(4, "protocol", "early"));
    EXPECT_THAT(failure_with(greeting() + compiled_ + sized(128, f64(0)), false), fails(4, "4 bytes early"));
    EXPECT_THAT(failure_with(greeting() + compiled_ + sized(128, f64(0) + u64(0)), false),
                fails(4, "4 bytes too many"));
    EXPECT_THAT(failure_with(greeting() + compiled_ + sized(130, "") + compiled_ + sized(130, ""), false),
                fails(4, "just been given"));
    EXPECT_THAT(failure_with(greeting() + op(128) + u32(99), false, "sleep 0.1; kill -9 $$"), fails(3, "signal 9"));
}

TEST_F(BadServer, ThatIsAbsentOrSilentIsNotAvailable) {
    ::setenv("ASSAY_START_TIMEOUT", "0.1", 1);
    EXPECT_THAT(failure_with("", false, "sleep 60"), fails(4, "handshake"));
    ::unsetenv("ASSAY_START_TIMEOUT");
    EXPECT_THAT(children_of(::getpid()), testing::IsEmpty());
    EXPECT_THAT(failure_of([] { open_device("exec:no-such-program"); }), fails(4, "cannot start no-such-program"));
    EXPECT_THAT(failure_of([] { open_device("exec: "); }), fails(2, "no command"));
    EXPECT_THAT(failure_of([] { open_device("exec:" + shell_word(program_path()) + " serve -d model:sm_1"); }),
                fails(4, "the models are of"));
}

TEST(PipeDevice, StartsItsServerAgainAfterItDies) {
    const Probe probe(try_device("pipe"), Snippet("add.u32 d, a, 5"));
    ::kill(children_of(::getpid()).at(0), SIGKILL);
    EXPECT_THAT(failure_of([&] { first_outputs(probe, {{1}}); }), fails(3, "signal 9"));
    EXPECT_THAT(first_outputs(probe, {{1}}), ElementsAre(6));
}

TEST(Route, SplitsACommandWithNoShell) {
    EXPECT_THAT(pipe::route_to(R"(exec:my\ tool 'a "b' "c\"\d" '' $HOME;*)").command,
                ElementsAre("my tool", "a \"b", "c\"\\d", "", "$HOME;*"));
    EXPECT_THAT(failure_of([] { pipe::route_to("exec:tool 'open"); }), fails(2, "never closed"));
}

TEST(Route, GivesSshOnlyPlainNamesAndAQuotedCommand) {
    EXPECT_THAT(pipe::route_to("ssh://me@box.example:2200/cuda:1").command,
                ElementsAre("ssh", "-l", "me", "-p", "2200", "-T", "--", "box.example", "assay serve --device=cuda:1"));
    EXPECT_THAT(pipe::route_to("ssh://[::1]").command, ElementsAre("ssh", "-T", "--", "::1", "assay serve"));
    EXPECT_EQ(pipe::route_to("ssh://box/a;b'c").command.back(), R"(assay serve '--device=a;b'\''c')");
    for (const char* name :
         {"ssh://-oOption=1/cuda", "ssh://a;b/cuda", "ssh://$(x)@box", "ssh://box:x", "ssh:box", "ssh:///cuda"}) {
        EXPECT_THAT(failure_of([&] { pipe::route_to(name); }), fails(2, "not an ssh address")) << name;
    }
}

}  // namespace
}  // namespace assay::test
