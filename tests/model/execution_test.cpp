// What a thread computes here follows from the manual, so these run on a GPU too.

#include "harness.hpp"

namespace assay::test {
namespace {

using Execution = OnEachDevice;

TEST_P(Execution, LoopsRunAsOftenAsEachThreadNeeds) {
    const std::string collatz = R"(add.u32 n, a, 1; mov.u32 d, 0;
        next: setp.eq.u32 p, n, 1; @p exit;
        add.u32 d, d, 1; and.b32 t, n, 1; setp.eq.u32 p, t, 0; @p bra even;
        mad.lo.u32 n, n, 3, 1; bra next;
        even: shr.u32 n, n, 1; bra next)";
    const auto steps = [](uint64_t a) {
        uint64_t count = 0;
        for (uint64_t n = a + 1; n != 1; n = n % 2 == 0 ? n / 2 : 3 * n + 1) {
            ++count;
        }
        return count;
    };
    const uint32_t threads = is_sanitized ? 300 : 3000;
    for (const uint32_t group_size : {1, 33, 128, 1024}) {
        EXPECT_EQ(by_thread(device, collatz, threads, {group_size}), tabulate(threads, steps)) << group_size;
    }
}

TEST_P(Execution, RowsTakeThreadsInOrderAndThePaddingIsZero) {
    EXPECT_THAT(by_thread(device, "mov.u32 t, %tid.x; mov.u32 g, %ctaid.x; mad.lo.u32 d, g, 10, t", 5, {3}),
                ElementsAre(0, 1, 2, 10, 11));
    EXPECT_THAT(by_thread(device, "setp.eq.u32 p, a, 0; vote.sync.ballot.b32 d, p, -1", 3), testing::Each(0xfffffff9));
}

TEST_P(Execution, UnwrittenRegistersAreZero) {
    EXPECT_THAT(by_thread(device, "setp.eq.u32 p, a, 1; @p mov.u32 d, 7", 3), ElementsAre(0, 7, 0));
}

TEST_P(Execution, BranchesByIndex) {
    const std::string code =
        "list: .branchtargets x, y, z; brx.idx a, list; x: add.u32 d, a, 10; ret; y: mov.u32 d, 20; ret; z: mov.u32 d, "
        "30";
    EXPECT_THAT(by_thread(device, code, 3), ElementsAre(10, 20, 30));
}

TEST_P(Execution, IndexArithmeticWrapsAt32Bits) {
    EXPECT_THAT(by_thread(device, "mov.u32 t, %tid.x; add.u32 t, t, -1; mul.wide.u32 d, t, 2", 3),
                ElementsAre(0x1fffffffe, 0, 2));
    EXPECT_THAT(by_thread(device, "mov.u32 t, %tid.x; add.s32 t, t, 0x7fffffff; cvt.s64.s32 d, t", 2),
                ElementsAre(0x7fffffff, 0xffffffff80000000));
}

TEST_P(Execution, EachStateSpaceHoldsItsOwn) {
    const std::string code = R"(.const .u32 table[4] = {5, 6, 7, 8}; .local .u32 own[4]; .shared .u32 common;
        and.b32 i, a, 3; mov.u32 c, table; mad.lo.u32 c, i, 4, c; ld.const.u32 v, [c];
        mov.u64 l, own; cvta.local.u64 l, l; mad.wide.u32 l, i, 4, l; st.u32 [l], v;
        st.shared.u32 [common], 100; bar.sync 0; ld.u32 w, [common]; ld.u32 v, [l]; add.u32 d, v, w)";
    EXPECT_THAT(by_thread(device, code, 5), ElementsAre(105, 106, 107, 108, 105));
}

TEST_P(Execution, LoadsExtendByTheirType) {
    const std::string code =
        ".local .u32 own; .reg .b32 d; sub.u32 t, a, 1; st.local.u32 [own], t; ld.local.s8 d, [own]";
    EXPECT_THAT(by_thread(device, code, 3), ElementsAre(0xffffffff, 0, 1));
}

TEST_P(Execution, ThreadsInTwoBranchesMeetInOneShuffle) {
    const std::string code = R"(and.b32 t, a, 1; setp.eq.u32 p, t, 0; @p bra even;
        add.u32 v, a, 100; shfl.sync.bfly.b32 d, v, 1, 31, -1; bra end;
        even: shfl.sync.bfly.b32 d, a, 1, 31, -1; end:)";
    EXPECT_THAT(by_thread(device, code, 4), ElementsAre(101, 0, 103, 2));
}

TEST_P(Execution, AThreadMaySpinUntilAnotherActs) {
    const std::string code = R"(.shared .u32 flag; st.shared.u32 [flag], 0; barrier.sync 0;
        setp.eq.u32 p, a, 127; @p bra set;
        wait: ld.volatile.shared.u32 d, [flag]; setp.eq.u32 p, d, 0; @p bra wait; exit;
        set: mov.u32 d, 9; st.volatile.shared.u32 [flag], d)";
    EXPECT_THAT(by_thread(device, code, 128), testing::Each(9));
}

TEST_P(Execution, ABarrierDoesNotWaitForWarpsThatHaveLeft) {
    EXPECT_THAT(by_thread(device, "mov.u32 d, 1; setp.ge.u32 p, a, 32; @p exit; barrier.sync 0", 128),
                testing::Each(1));
}

TEST_P(Execution, AtomicsFromAllThreadsAddUp) {
    const std::string code =
        ".shared .u32 sum; st.shared.u32 [sum], 0; bar.sync 0; red.shared.add.u32 [sum], a; bar.sync 0; ld.shared.u32 "
        "d, [sum]";
    EXPECT_THAT(by_thread(device, code, 128), testing::Each(127 * 128 / 2));
}

ASSAY_ON_EACH_DEVICE(Execution);

std::string model_failure(const std::string& code, uint32_t group_size = 128, const char* device = "model:ptx") {
    return failure_of([&] { by_thread(open_device(device), "add.u32 d, a, 0;\n" + code, 128, {group_size}); });
}

TEST(ModelFaults, OfCompiledCodeNameTheSnippetsLine) {
    const auto failure = [](const char* code, uint32_t group_size = 128) {
        return model_failure(code, group_size, "model");
    };
    EXPECT_THAT(failure("mov.u64 p, 0x1230; ld.global.u32 d, [p]"),
                fails(3, "line 2, column 20", "global address 0x1230"));
    EXPECT_THAT(failure(".shared .u32 s[127]; mov.u32 p, s; mad.lo.u32 p, a, 4, p; st.shared.u32 [p], a"),
                fails(3, "line 2, column 59", "thread 127 of group 0 writes"));
    EXPECT_THAT(failure(".global .u32 s; atom.global.add.u32 d, [s + 4], 1"), fails(3, "line 2", "past the end"));
    EXPECT_THAT(failure("bar.sync 1, 256"), fails(3, "line 2", "256 threads at barrier 1"));
    EXPECT_THAT(failure("movmatrix.sync.aligned.m8n8.trans.b16 d, a", 16), fails(3, "line 2", "--group-size"));
    EXPECT_THAT(failure("trap"), fails(3, "line 2", "trap"));
    EXPECT_THAT(failure("mov.u32 d, %pm0"), fails(4, "line 2"));
}

TEST(ModelFaults, EveryAccessIsChecked) {
    EXPECT_THAT(model_failure("mov.u64 p, 0x1230; ld.global.u32 d, [p]"), fails(3, "line 2", "global address 0x1230"));
    EXPECT_THAT(model_failure(".shared .u32 s[127]; mov.u32 p, s; mad.lo.u32 p, a, 4, p; st.shared.u32 [p], a"),
                fails(3, "thread 127 of group 0 writes", "508 bytes"));
    EXPECT_THAT(model_failure(".shared .u32 s[4]; ld.shared.u32 d, [s + 2]"), fails(3, "misaligned"));
    EXPECT_THAT(model_failure(".shared .u32 s[4]; ld.shared.u32 d, [s + -4]"), fails(3, "outside"));
    EXPECT_THAT(model_failure(".local .u32 s; ld.local.u32 d, [s + 4]"), fails(3, "local address"));
    EXPECT_THAT(model_failure(".global .u32 s; atom.global.add.u32 d, [s + 4], 1"), fails(3, "past the end"));
    EXPECT_THAT(model_failure(".const .u32 s = 1; st.u32 [s], a"), fails(3, "read-only"));
}

TEST(ModelFaults, NameTheFirstThreadThatStraysAmongManyWarps) {
    for (const char* const device : {"model", "model:ptx"}) {
        const auto failure = [&](const std::string& stray) {
            return model_failure(
                ".shared .u32 s[128]; mov.u32 p, s; mad.lo.u32 p, a, 4, p; setp.eq.u32 q, a, 70;"
                "setp.eq.or.u32 q, a, 96, q; @q add.u32 p, p, " +
                    stray + "; st.shared.u32 [p], a",
                128, device);
        };
        EXPECT_THAT(failure("2"), fails(3, "thread 70 of", "misaligned"));
        EXPECT_THAT(failure("232"), fails(3, "thread 70 of", "outside"));
        EXPECT_THAT(failure("-2000"), fails(3, "thread 70 of", "outside"));
    }
}

TEST(ModelFaults, AreNoneWhereAWarpReachesSeveralSpacesAtOnce) {
    const std::string code = R"(.shared .u32 s[128]; .local .u32 l; .global .u32 g[128];
        cvta.shared.u64 p, s; cvta.global.u64 other, g; rem.u32 kind, a, 3;
        setp.eq.u32 q, kind, 1; @q mov.u64 p, other; mad.wide.u32 p, a, 4, p;
        setp.eq.u32 q, kind, 2; @q cvta.local.u64 p, l;
        st.u32 [p], a; bar.sync 0; ld.volatile.u32 d, [p])";
    for (const char* const device : {"model", "model:ptx"}) {
        EXPECT_EQ(by_thread(open_device(device), code, 128, {128}), tabulate(128, std::identity())) << device;
    }
}

TEST(ModelFaults, WaitsThatCannotEndAreReported) {
    EXPECT_THAT(model_failure("bar.sync 1, 256"), fails(3, "line 2", "256 threads at barrier 1 (bar.sync)"));
    EXPECT_THAT(model_failure("shr.u32 w, a, 6; bar.sync w"), fails(3, "deadlock"));
    EXPECT_THAT(model_failure("setp.eq.u32 p, a, 0; @p bar.warp.sync -1; @!p barrier.sync 0"), fails(3, "deadlock"));
    EXPECT_THAT(model_failure("bar.sync 16"), fails(3, "below 16"));
}

TEST(ModelFaults, UndefinedResultsAreRefused) {
    EXPECT_THAT(model_failure("shfl.sync.idx.b32 d, a, 0, 31, 1"), fails(3, "thread 1 ", "member mask"));
    EXPECT_THAT(model_failure("movmatrix.sync.aligned.m8n8.trans.b16 d, a", 16), fails(3, "--group-size"));
    EXPECT_THAT(model_failure("mma.sp.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {d,e}, {a,a}, {a,a}, {a,a}, a, 0"),
                fails(3, "metadata"));
    EXPECT_THAT(model_failure("list: .branchtargets x; brx.idx a, list; x:"), fails(3, "index 1"));
    EXPECT_THAT(model_failure("trap"), fails(3, "trap"));
}

}  // namespace
}  // namespace assay::test
