#include <sys/wait.h>

#include <csignal>

#include "harness.hpp"
#include "runtime/wire.hpp"

namespace assay::test {
namespace {

TEST(Worker, StaysWarmAndEndsWithItsDevice) {
    std::shared_ptr<Device> device = try_device("worker");
    const std::vector<pid_t> workers = children_of(::getpid());
    ASSERT_EQ(workers.size(), 1);
    EXPECT_THAT(by_thread(device, "add.u32 d, a, 5", 2), ElementsAre(5, 6));
    EXPECT_EQ(children_of(::getpid()), workers);
    device.reset();
    EXPECT_THAT(children_of(::getpid()), testing::IsEmpty());
}

TEST(Worker, CostsOneAnswerWhenItIsKilled) {
    const Probe probe(try_device("worker"), Snippet("add.u32 d, a, 5"));
    ::kill(children_of(::getpid()).at(0), SIGKILL);
    EXPECT_THAT(failure_of([&] { first_outputs(probe, {{1}}); }), fails(3, "signal 9"));
    EXPECT_THAT(first_outputs(probe, {{1}}), ElementsAre(6));
    EXPECT_EQ(children_of(::getpid()).size(), 1);
}

TEST(Worker, EndsInMidKernelWhenItsParentIsKilled) {
    const pid_t parent = ::fork();
    if (parent == 0) {
        by_thread(try_device("worker"), "again: add.u32 d, a, 1; bra again", 1, {.timeout = Seconds(100)});
        ::_exit(1);
    }
    ASSERT_TRUE(eventually([&] { return !children_of(parent).empty(); }));
    const pid_t worker = children_of(parent).at(0);
    ::usleep(200000);
    ::kill(parent, SIGKILL);
    ::waitpid(parent, nullptr, 0);
    EXPECT_TRUE(eventually([&] { return !is_running(worker); }));
}

TEST(Wire, RefusesEveryTruncationOfALaunch) {
    std::vector<std::byte> block(256);
    Launch launch{.module = Module(""), .kernel = "k"};
    launch.add_buffer({block});
    WireWriter writer;
    encode(writer, launch);
    for (size_t size = 0; size <= writer.bytes().size(); ++size) {
        WireReader reader(std::string_view(writer.bytes()).substr(0, size));
        const auto room = [&](uint64_t, uint64_t) { return std::span(block); };
        const std::string failure = failure_of([&] { decode_launch(reader, launch.module, room); });
        EXPECT_THAT(failure, HasSubstr(size < writer.bytes().size() ? "early" : "no error"));
    }
}

}  // namespace
}  // namespace assay::test
