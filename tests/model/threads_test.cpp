// Groups and launches that run at once, and talk through global memory. These also run under ThreadSanitizer.

#include <fmt/format.h>

#include "assay/runtime.hpp"
#include "harness.hpp"
#include "hip.hpp"
#include "model/kernel_text.hpp"

namespace assay::test {
namespace {

class Threads : public OnEachDevice {};
INSTANTIATE_TEST_SUITE_P(Devices, Threads, testing::Values("model", "ptx", "cuda"),
                         [](const auto& run) { return run.param; });

TEST_P(Threads, AtomicsOfTwoStreamsAddUp) {
    const uint32_t groups = is_sanitized ? 256 : 4096;
    const Runtime runtime = open_runtime(GetParam() == "ptx" ? "model:ptx" : GetParam());
    const Kernel kernel = runtime.load(Module(kernel_with("red.global.add.u32 [at], 1;"))).kernel("k");
    const DeviceMemory counter = runtime.allocate(sizeof(uint32_t));
    runtime.default_stream().fill(counter.pointer(), 0, sizeof(uint32_t));
    runtime.synchronize();
    const Stream streams[] = {runtime.make_stream({.non_blocking = true}), runtime.make_stream({.non_blocking = true})};
    for (const Stream& stream : streams) {
        stream.launch(kernel, {{groups}, {256}}, counter.pointer());
    }
    runtime.synchronize();
    uint32_t total = 0;
    runtime.default_stream().copy(&total, counter.pointer(), sizeof total);
    runtime.synchronize();
    EXPECT_EQ(total, 2 * groups * 256);
}

TEST_P(Threads, ACompareAndSwapThatFailsLosesNoStore) {
    const uint32_t rounds = is_sanitized ? 500 : 20000;
    // The padding makes the kernel long enough to be worth several threads.
    std::string padding;
    for (int count = 0; count < 100; ++count) {
        padding += "mov.u32 y, 0;";
    }
    const std::string code = kernel_with(fmt::format(R"({} @!first exit;
        next: setp.eq.u32 again, group, 0;
        @again ld.volatile.global.u32 x, [at]; @again add.u32 x, x, 1; @again st.volatile.global.u32 [at], x;
        @!again atom.global.cas.b32 x, [at], 0xffffffff, 0;
        add.u32 round, round, 1; setp.lt.u32 again, round, {}; @again bra next;)",
                                                     padding, rounds));
    EXPECT_THAT(words_after(*device, code, {{64}, {1024}}), ElementsAre(rounds));
}

/// Each group adds its number to word 2, waits for all, and adds the sum that it then sees to word 1.
std::string grid_barrier(const std::string& look) {
    return kernel_with(fmt::format(R"(@!first bra wait;
        red.global.add.u32 [at + 8], group; membar.gl; red.global.add.u32 [at], 1;
        spin: {}; setp.lt.u32 again, x, groups; @again bra spin;
        membar.gl; ld.volatile.global.u32 y, [at + 8]; red.global.add.u32 [at + 4], y;
        wait: bar.sync 0;)",
                                   look));
}

TEST_P(Threads, AllGroupsThatAnH100HoldsGetOn) {
    // The PCIe card has 114 multiprocessors, and the SXM one 132.
    const uint32_t multiprocessors = GetParam() != "cuda" ? 132 : open_runtime("cuda").properties().multiprocessors;
    for (const char* look :
         {"ld.volatile.global.u32 x, [at]", "atom.global.add.u32 x, [at], 0", "ld.acquire.gpu.u32 x, [at]"}) {
        for (const auto& [groups, threads] :
             {std::pair(9U, 256U), {multiprocessors * 4, 256}, {multiprocessors, 1024}}) {
            EXPECT_EQ(words_after(*device, grid_barrier(look), {{groups}, {threads}}, 3)[1],
                      groups * (groups * (groups - 1) / 2))
                << look << ", " << groups << " groups";
        }
    }
}

TEST_P(Threads, ALockKeepsGroupsApart) {
    const std::string code = kernel_with(R"(@!first exit;
        take: atom.acquire.gpu.global.cas.b32 x, [at], 0, 1; setp.ne.u32 again, x, 0; @again bra other;
        ld.global.u32 y, [at + 4]; add.u32 y, y, 1; st.global.u32 [at + 4], y;
        st.release.gpu.global.u32 [at], 0;
        other: @again bra take;)");
    EXPECT_THAT(words_after(*device, code, {{600}, {256}}, 2), ElementsAre(0, 600));
}

TEST_P(Threads, AScanMayLookBackOverMoreGroupsThanAreHeld) {
    const uint32_t groups = is_sanitized ? 400 : 3000;  // An H100 holds 264.
    const std::string code = kernel_with(R"(@!first exit;
        atom.global.add.u32 group, [at], 1; mad.wide.u32 own, group, 4, at; mov.u32 x, 0;
        setp.eq.u32 again, group, 0; @again bra add;
        spin: ld.acquire.gpu.global.u32 x, [own]; setp.eq.u32 again, x, 0; @again bra spin;
        add: add.u32 x, x, 1; st.release.gpu.global.u32 [own + 4], x;)");
    EXPECT_EQ(words_after(*device, code, {{groups}, {1024}}, groups + 1).back(), groups);
}

class WideCells : public OnEachDevice {
protected:
    const uint32_t rounds = is_sanitized ? 100 : 5000;
};
ASSAY_ON_EACH_HOPPER(WideCells);

TEST_P(WideCells, AreNeverSeenHalfWritten) {
    const std::string code = kernel_with(fmt::format(R"(.reg .b64 low, high; @!first exit;
        next: mad.wide.u32 own, group, {0}, 1; cvt.u64.u32 low, round; add.u64 own, own, low;
        st.relaxed.gpu.global.v2.u64 [at], {{own, own}}; ld.relaxed.gpu.global.v2.u64 {{low, high}}, [at];
        setp.ne.u64 again, low, high; @again red.global.add.u32 [at + 16], 1;
        add.u32 round, round, 1; setp.lt.u32 again, round, {0}; @again bra next;)",
                                                     rounds));
    const std::vector<uint32_t> words = words_after(*device, code, {{128}, {1024}}, 5);
    EXPECT_NE(words[0], 0);
    EXPECT_EQ(words[4], 0);
}

TEST_P(WideCells, AreSwappedWhole) {
    const std::string code = kernel_with(R"(.reg .b64 low, high, a, b; .reg .b128 old, new, seen;
        .shared .align 16 .b8 cell[16]; @!first exit;
        retry: ld.relaxed.gpu.global.v2.u64 {low, high}, [at]; mov.b128 old, {low, high};
        add.u64 a, low, 1; add.u64 b, high, 3; mov.b128 new, {a, b};
        atom.shared.exch.b128 seen, [cell], new; atom.shared.exch.b128 new, [cell], old;
        atom.global.cas.b128 seen, [at], old, new; mov.b128 {a, b}, seen; setp.ne.u64 again, a, low; @again bra retry;
        mov.b64 a, 7; mov.b128 new, {a, a}; atom.global.cas.b128 seen, [at], new, new;)",
                                         "sm_90");
    EXPECT_THAT(words_after(*device, code, {{500}, {1024}}, 4), ElementsAre(500, 0, 1500, 0));
}

class AmdThreads : public OnEachDevice {};
INSTANTIATE_TEST_SUITE_P(AmdDevices, AmdThreads, testing::Values("gfx1036", "gfx1201"),
                         [](const auto& run) { return run.param; });

TEST_P(AmdThreads, GroupsWaitForEachOther) {
    const std::string code = compile_hip(R"(extern "C" __attribute__((global)) void k(unsigned* p) {
        if (__builtin_amdgcn_workitem_id_x() == 0) {
            __atomic_fetch_add(p, 1, __ATOMIC_SEQ_CST);
            while (__atomic_load_n(p, __ATOMIC_ACQUIRE) < 40) {}
            __atomic_fetch_add(p + 1, *(volatile unsigned*)p, __ATOMIC_SEQ_CST);
        }
    })",
                                         GetParam());
    EXPECT_THAT(words_after(*device, code, {{40}, {256}}, 2), ElementsAre(40, 1600));
}

}  // namespace
}  // namespace assay::test
