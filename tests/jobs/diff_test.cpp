#include "assay/diff.hpp"

#include <utility>

#include "harness.hpp"
#include "number/columns.hpp"
#include "report/diff_report.hpp"

namespace assay::test {
namespace {

using Mode = SweepOptions::Mode;

class Diff : public OnEachDevice {
protected:
    /// Takes both paths, which must give the same report.
    DiffReport on_both_paths(const char* a, const char* b, const SweepOptions& sweep, DiffOptions options = {}) {
        const ProbeOptions patient{.timeout = Seconds(300)};
        const Probe side_a(device, Snippet(a), patient);
        const Probe side_b(device, Snippet(b), patient);
        options.path = SweepPath::general;
        DiffReport general = diff(side_a, side_b, sweep, options);
        options.path = SweepPath::fused;
        DiffReport fused = diff(side_a, side_b, sweep, options);
        EXPECT_EQ(std::exchange(fused.path, SweepPath::general), SweepPath::fused);
        EXPECT_EQ(diff_as_json(fused, {}), diff_as_json(general, {})) << a;
        return general;
    }
};

TEST_P(Diff, CountsWhatArithmeticPredicts) {
    // a | 5 exceeds a by 5, 4, 1 or 0, each for a quarter of all a.
    const DiffReport report = on_both_paths("mov.b16 d, a", "or.b16 d, a, 5", {});
    EXPECT_EQ(report.inputs, 65536);
    EXPECT_EQ(report.different, 49152);
    EXPECT_TRUE(report.exhaustive);
    EXPECT_THAT(std::span(report.ulp_histogram).first(5), ElementsAre(16384, 0, 16384, 16384, 0));
    EXPECT_EQ(report.max_ulp(), 5);
    EXPECT_EQ(report.worst->index, 0);
    EXPECT_THAT(tabulate(5, [&](uint64_t index) { return report.examples.at(index).inputs[0]; }),
                ElementsAre(0, 1, 2, 3, 4));
    EXPECT_EQ(on_both_paths("mov.b16 d, a", "or.b16 d, a, 5", {}, {.tolerance = {.ulp = 4}}).different, 16384);
}

TEST_P(Diff, SortsDifferencesIntoClasses) {
    // The first changes every NaN but 7fff, every subnormal, and -0.
    const char* const flush = "mov.b16 z, 0; add.ftz.f16 d, a, z";
    const DiffReport report = on_both_paths(flush, "mov.b16 d, a", {});
    EXPECT_THAT(report.classes, ElementsAre(0, 2045, 1, 2046, 0, 0));
    EXPECT_EQ(report.max_ulp(), 1023);
    EXPECT_THAT(on_both_paths(flush, "mov.b16 d, a", {}, {.tolerance = {true, true, 1000}}).classes,
                ElementsAre(4046, 0, 0, 46, 0, 0));
}

TEST_P(Diff, FindsOneInputWhereverItIs) {
    for (const uint64_t needle : {0, 2047, 2048, 70001, 99999}) {
        const DiffReport report = on_both_paths("setp.eq.u32 d, a, b", "setp.lt.u32 d, a, 0",
                                                {.ranges = {{"a", {0, 99999}}}, .values = {{"b", {needle}}}});
        EXPECT_EQ(report.different, 1);
        EXPECT_THAT(report.examples.at(0).inputs, ElementsAre(needle, needle));
    }
}

TEST_P(Diff, PathsAgreeOnEachKindOfSweepAndType) {
    const SweepOptions random{Mode::random, 30001, 9};
    EXPECT_GT(on_both_paths("fma.rn.f32 d, a, b, c", "fma.rz.ftz.f32 d, a, b, c", random).different, 0);
    EXPECT_GT(on_both_paths("mul.hi.s64 d, a, b", "mul.hi.u64 d, a, b", random, {.examples = 0}).different, 0);
    EXPECT_GT(on_both_paths("add.f16x2 d, a, b; setp.lt.f16x2 p|q, a, b",
                            "add.sat.f16x2 d, a, b; setp.le.f16x2 p|q, a, b", random, {.examples = 256})
                  .different,
              0);
    EXPECT_GT(on_both_paths("cvt.rn.satfinite.e4m3x2.f32 d, a, b", "cvt.rn.satfinite.relu.e4m3x2.f32 d, a, b", random)
                  .different,
              0);
    EXPECT_GT(on_both_paths("mul.rn.f64 d, a, b", "mul.rp.f64 d, a, b",
                            {Mode::random,
                             30000,
                             1,
                             {{"a", {0xbff0000000000000, 0x4008000000000000}}},
                             {{"b", {1, 0x3ff8000000000001}}}})
                  .different,
              0);
    EXPECT_GT(on_both_paths("cvt.rn.f16.s8 d, a; selp.b64 e, x, y, p", "cvt.rn.f16.u8 d, a; selp.b64 e, y, x, p",
                            {Mode::edges})
                  .different,
              0);
    EXPECT_GT(on_both_paths("mul.lo.s16 d, a, b", "mul.hi.s16 d, a, b",
                            {.ranges = {{"a", {0xfff9, 9}}, {"b", {0xff00, 999}}}})
                  .different,
              0);
    EXPECT_EQ(on_both_paths("mov.u32 d, 0; again: setp.eq.u32 p, a, 0; @p ret; sub.u32 t, a, 1; and.b32 a, a, t; "
                            "add.u32 d, d, 1; bra again; add.u32 d, d, a",
                            "popc.b32 d, a", random)
                  .different,
              0);
}

TEST_P(Diff, PathsAgreeOnRunsOfRowsThatDifferAlike) {
    // The distances grow or shrink through several bins, and change their sign.
    const char* const drifting =
        "mov.b32 x, a; and.b32 t, x, 0x1ffff; shr.u32 t, t, 6; add.u32 x, x, t; "
        "sub.u32 x, x, 700; mov.b32 e, x; mul.f32 d, e, 1.0";
    std::string long_enough = "mov.f32 t0, a";
    for (int count = 0; count < 24; ++count) {
        long_enough += "; mov.f32 t" + std::to_string(count + 1) + ", t" + std::to_string(count);
    }
    long_enough += "; mul.f32 d, t24, 1.0";
    const char* const same = long_enough.c_str();
    for (const uint32_t middle : {0x00010000U, 0x00800000U, 0x3f800000U, 0xbf800000U, 0x7f7f0000U}) {
        const SweepOptions around{
            .ranges = {
                {"a", {middle - 0x10000 + (middle >> 31) * 0x1ffff, middle + 0xffff - (middle >> 31) * 0x1ffff}}}};
        for (const char* const other : {drifting, "neg.f32 d, a", "mul.f32 d, a, 0.0", "mul.f32 d, a, 0f7fc00000"}) {
            EXPECT_GT(on_both_paths(same, other, around).different, 0) << other;
        }
        on_both_paths(same, drifting, around, {.tolerance = {.ulp = 300}});
    }
}

TEST_P(Diff, SeesOnlyTheSixteenBitsOfAHalfResult) {
    // Hopper sets both halves of the register for the first.
    const SweepOptions random{Mode::random, 20000};
    EXPECT_EQ(
        on_both_paths("set.lt.f16.f16 d, a, b", "setp.lt.f16 p, a, b; selp.b16 d, 0x3c00, 0, p", random).different, 0);
}

TEST_P(Diff, GivesTheSameInputsAsTheModel) {
    const Snippet snippet("sad.u32 d, a, b, c");
    const DiffReport report =
        diff(Probe(device, snippet), Probe(open_device("model"), snippet), SweepOptions{Mode::random, 5000});
    EXPECT_EQ(report.different, 0);
    EXPECT_FALSE(report.exhaustive);
    EXPECT_EQ(report.receipt_a.inputs_sha256, report.receipt_b.inputs_sha256);
}

TEST_P(Diff, ThreadsThatInteractAreNeverCalledExhaustive) {
    const Probe a(device, Snippet("cvt.u32.u16 t, a; shfl.sync.bfly.b32 d, t, 1, 31, -1"));
    const Probe b(device, Snippet("cvt.u32.u16 t, a; xor.b32 d, t, 1"));
    const DiffReport report = diff(a, b, SweepOptions{});
    EXPECT_EQ(report.different, 0);
    EXPECT_FALSE(report.exhaustive);
    EXPECT_THAT(failure_of([&] { diff(a, b, SweepOptions{}, {.path = SweepPath::fused}); }), fails(2, "other threads"));
}

ASSAY_ON_EACH_DEVICE(Diff);

DiffReport on_edges(const char* a, const char* b) {
    const std::shared_ptr<Device> model = open_device("model");
    return diff(Probe(model, Snippet(a)), Probe(model, Snippet(b)), SweepOptions{Mode::edges});
}

TEST(Pairing, GoesByNameOrElseByPosition) {
    EXPECT_NE(on_edges("sub.u32 d, a, b", "sub.u32 d, b, a").different, 0);
    EXPECT_EQ(on_edges("sub.u32 d, a, b", "not.b32 t, b; add.u32 t, t, 1; add.u32 d, t, a").different, 0);
    EXPECT_EQ(on_edges("sub.u32 d, a, b", "sub.u32 z, y, x").different, 0);
    const DiffReport partly = on_edges("mov.b32 d, a", "add.f32 d, a, b");
    EXPECT_EQ(column_names(partly.input_columns), "a, b");
    EXPECT_EQ(partly.input_columns[0].type, ValueType::f32);
    EXPECT_THAT(partly.warnings, ElementsAre(HasSubstr("'b' is an input of B only")));
    EXPECT_THAT(failure_of([] { on_edges("mov.b32 d, a; not.b32 e, a", "mov.b32 d, a"); }),
                fails(2, "'e' of A has no partner"));
    EXPECT_THAT(failure_of([] { on_edges("not.b32 d, a", "and.b32 d, x, y"); }), fails(2, "differ in number"));
    EXPECT_THAT(failure_of([] { on_edges("not.b32 d, a", "not.b64 d, a"); }), fails(2, "equally wide"));
}

}  // namespace
}  // namespace assay::test
