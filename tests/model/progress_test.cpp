// Waits that can never end, long kernels, and the order of what groups do.

#include <fmt/format.h>

#include <bit>

#include <atomic>
#include "assay/runtime.hpp"
#include "harness.hpp"
#include "model/kernel_text.hpp"
#include "support/launch_progress.hpp"

namespace assay::test {
namespace {

const std::string await_flag = "spin: ld.acquire.gpu.global.u32 x, [at]; setp.eq.u32 again, x, 0; @again bra spin;";

const std::string one_gate = R"(.shared .align 16 .b8 tile[16]; .shared .align 8 .b64 gate;
    @first mbarrier.init.shared.b64 [gate], 1; bar.sync 0;)";

class Waits : public OnEachDevice {
protected:
    [[nodiscard]] std::string failure(const std::string& body, const LaunchShape& shape) const {
        return failure_of([&] { words_after(*device, kernel_with(body, "sm_90"), shape, 4); });
    }
};

ASSAY_ON_BOTH_MODELS(Waits);

TEST_P(Waits, AnMbarrierThatLacksBytesIsADeadlock) {
    const std::string body = one_gate + R"(@first mbarrier.arrive.expect_tx.shared.b64 _, [gate], 48;
        @first cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [at], 16, [gate];
        setp.ge.u32 again, x, 32; @again bra meet;
        wait: mbarrier.try_wait.parity.shared.b64 again, [gate], 0; @!again bra wait;
        meet: bar.sync 2;)";
    EXPECT_THAT(failure(body, {{1000}, {64}}),
                AllOf(fails(3, "deadlock: thread 0 of group 0 waits for the mbarrier at shared address 0x4",
                            "lacks 0 arrivals and 32 bytes"),
                      HasSubstr("thread 32 of group 0 waits for all threads at barrier 2")));
}

TEST_P(Waits, AFlagThatNobodySetsIsADeadlock) {
    EXPECT_THAT(failure(await_flag, {{40}, {128}}),
                fails(3, "deadlock: thread 0 of group 0 waits for a change at global address"));
    EXPECT_THAT(
        failure(".shared .b32 flag; spin: ld.volatile.shared.u32 x, [flag]; setp.eq.u32 again, x, 0; @again bra spin;",
                {}),
        fails(3, "deadlock", "a change at shared address 0x400"));
    EXPECT_THAT(failure("lock: atom.global.cas.b32 x, [at], 0, 1; setp.ne.u32 again, x, 0; @again bra lock;", {{2}}),
                fails(3, "deadlock: thread 0 of group 1"));
}

TEST_P(Waits, AWaitForMoreGroupsThanTheChipHoldsIsADeadlock) {
    const std::string all_meet = R"(red.global.add.u32 [at], 1;
        spin: ld.acquire.gpu.global.u32 x, [at]; setp.lt.u32 again, x, groups; @again bra spin;)";
    EXPECT_EQ(failure(all_meet, {{132}, {}, 200'000}), "no error");
    EXPECT_THAT(failure(all_meet, {{133}, {}, 200'000}),
                fails(3, "deadlock", "1 more group cannot start, as the chip holds only 132"));
}

TEST_P(Waits, AWaitThatBacksOffByTheClockIsADeadlockToo) {
    const std::string body = one_gate + R"(.reg .b64 start, now; mov.u64 start, %globaltimer;
        wait: mbarrier.try_wait.parity.shared.b64 again, [gate], 0; @again exit;
        mov.u64 now, %globaltimer; sub.u64 now, now, start; min.u64 now, now, 1000000; cvt.u32.u64 y, now;
        nanosleep.u32 y; bra wait;)";
    EXPECT_THAT(failure(body, {{}, {64}}), fails(3, "deadlock", "lacks 1 arrival"));
}

TEST_P(Waits, AWaitThatGivesUpIsNone) {
    const std::string look = "spin: ld.acquire.gpu.global.u32 x, [at]; setp.eq.u32 again, x, 0;";
    EXPECT_EQ(
        failure(look + "add.u32 round, round, 1; setp.lt.and.u32 again, round, 20000, again; @again bra spin;", {}),
        "no error");
    // An hour.
    EXPECT_EQ(failure(".reg .b64 start, now; mov.u64 start, %globaltimer;" + look + R"(mov.u64 now, %globaltimer;
        sub.u64 now, now, start; setp.lt.and.u64 again, now, 3600000000000, again; @again bra spin;)",
                      {}),
              "no error");
}

TEST_P(Waits, TheHostMayEndAStreamsWait) {
    const Runtime runtime = open_runtime(GetParam() == "ptx" ? "model:ptx" : "model");
    const HostMemory flag = runtime.allocate_host(sizeof(uint32_t));
    const std::atomic_ref cell(*static_cast<uint32_t*>(runtime.host_view(flag.pointer())));
    cell = 0;
    const Stream stream = runtime.make_stream();
    stream.launch(runtime.kernel(Module(kernel_with(await_flag)), "k"), {}, flag);
    EXPECT_FALSE(stream.wait_for(Seconds(0.3)));
    cell = 1;
    EXPECT_EQ(failure_of([&] { stream.synchronize(); }), "no error");
}

TEST_P(Waits, AKernelThatGetsOnOutlastsItsTimeOutAndShowsThat) {
    const std::string walk = R"(next: mad.wide.u32 own, round, 64, at; ld.global.u32 y, [own]; mad.lo.u32 x, x, x, y;
        add.u32 round, round, 1; setp.lt.u32 again, round, 16384; @again bra next; red.global.or.b32 [at+4], x;)";
    std::vector<uint32_t> words(16384 * 16);
    Launch launch{
        .module = Module(kernel_with(walk)),
        .kernel = "k",
        .group = {1024},
        .timeout = Seconds(is_sanitized ? 1.2 : 0.6),
        .checks = Checks::none};  // Sanitized, they outlast so short a time-out between two looks at progress.
    launch.add_buffer({std::as_writable_bytes(std::span(words))});
    std::vector<std::pair<uint64_t, uint64_t>> shown;
    observe_launches([&](uint64_t done, uint64_t total) { shown.emplace_back(done, total); });
    // Only a launch that takes over a second is shown.
    std::string failure = "no error";
    for (; shown.empty() && failure == "no error"; launch.grid.x *= 4) {
        failure = failure_of([&] { device->run(launch); });
    }
    observe_launches({});
    ASSERT_EQ(failure, "no error");
    EXPECT_EQ(shown.back().first, shown.back().second);
}

TEST_P(Waits, AnEndlessLoopThatWritesStillTimesOut) {
    std::vector<uint32_t> words(4096);
    Launch launch{.module = Module(kernel_with(R"(next: add.u32 round, round, 1; and.b32 y, round, 4095;
                      mad.wide.u32 own, y, 4, at; st.volatile.global.u32 [own], round; bra next;)")),
                  .kernel = "k",
                  .timeout = Seconds(0.2)};
    launch.add_buffer({std::as_writable_bytes(std::span(words))});
    EXPECT_THAT(failure_of([&] { device->run(launch); }), fails(3, "time-out"));
}

/// The early groups take longest, so without turns their terms would come last.
TEST_P(Waits, FloatAtomicsAddUpByRisingThread) {
    constexpr uint32_t groups = 48;
    constexpr uint32_t threads = 1024;
    std::string padding;
    for (int count = 0; count < 200; ++count) {
        padding += "mad.lo.u32 y, y, y, x;";
    }
    const std::string code =
        kernel_with(R"(.reg .f32 term; mov.u32 y, group; setp.ge.u32 again, group, 2; @again bra add;
        next:)" + padding +
                    R"(add.u32 round, round, 1; setp.lt.u32 again, round, 20; @again bra next;
        add: red.global.or.b32 [at+4], y; mad.lo.u32 x, group, 1024, x; add.u32 x, x, 1; cvt.rn.f32.u32 term, x;
        rcp.rn.f32 term, term; red.global.add.f32 [at], term;)");
    float sum = 0;
    for (uint32_t index = 1; index <= groups * threads; ++index) {
        sum += 1 / static_cast<float>(index);
    }
    EXPECT_EQ(words_after(*device, code, {{groups}, {threads}}, 2).front(), std::bit_cast<uint32_t>(sum));
}

TEST_P(Waits, AnEarlyGroupMayWaitForALateOnesFloatAtomic) {
    const std::string body = "setp.ne.u32 again, group, 0; @again bra add;" + await_flag +
                             "exit; add: setp.eq.u32 again, group, 99; @again red.global.add.f32 [at], 1.0;";
    EXPECT_EQ(failure(body, {{100}, {256}}), "no error");
}

/// As Triton compiles it: one thread tries the lock, and tells the others.
TEST(Locks, ThatAreTriedThroughSharedMemoryLetEachGroupIn) {
    const std::string body = R"(.shared .b32 told;
        lock: @first atom.global.acq_rel.gpu.cas.b32 x, [at], 0, 1; @first st.shared.b32 [told], x; bar.sync 0;
        ld.shared.b32 y, [told]; bar.sync 0; setp.ne.u32 again, y, 0; @again bra lock;
        @first ld.volatile.global.u32 y, [at+4]; add.u32 y, y, 1; @first st.volatile.global.u32 [at+4], y;
        @first atom.global.acq_rel.gpu.exch.b32 x, [at], 0;)";
    constexpr uint32_t groups = is_sanitized ? 64 : 500;
    for (const char* device : {"model", "model:ptx"}) {
        EXPECT_THAT(words_after(*open_device(device), kernel_with(body, "sm_90"), {{groups}, {128}}, 2),
                    ElementsAre(0, groups))
            << device;
    }
}

}  // namespace
}  // namespace assay::test
