#include "number/sweep.hpp"

#include "harness.hpp"
#include "number/difference.hpp"

namespace assay::test {
namespace {

using enum ValueType;
using Mode = SweepOptions::Mode;

Bits column_of(const Sweep& sweep, size_t column, uint64_t first, size_t count) {
    Rows rows(sweep.columns(), count);
    sweep.fill(first, rows);
    return tabulate(count, [&](uint64_t row) { return rows.get(row, column); });
}

TEST(Sweep, RangesGoByValueWithBothEnds) {
    const Sweep floats({{"a", f32}}, {.ranges = {{"a", {0x80000002, 1}}}});
    EXPECT_THAT(column_of(floats, 0, 0, floats.size()), ElementsAre(0x80000002, 0x80000001, 0x80000000, 0, 1));
    const Sweep integers({{"a", s8}, {"b", pred}}, {.ranges = {{"a", {0xff, 1}}}});
    EXPECT_THAT(column_of(integers, 0, 0, integers.size()), ElementsAre(0xff, 0xff, 0, 0, 1, 1));
    EXPECT_THAT(column_of(integers, 1, 1, 4), ElementsAre(1, 0, 1, 0));
}

TEST(Sweep, ReachesItsLimitAndNoFurther) {
    const Sweep largest({{"a", u32}, {"b", u8}}, {});
    EXPECT_EQ(largest.size(), 1ULL << 40);
    EXPECT_THAT(column_of(largest, 0, largest.size() - 257, 2), ElementsAre(0xfffffffe, 0xffffffff));
    EXPECT_THAT(failure_of([] { Sweep({{"a", u32}, {"b", u8}, {"c", pred}}, {}); }), fails(2, "2^41", "--range"));
    EXPECT_THAT(failure_of([] { Sweep({{"a", f64}}, {}); }), fails(2, "2^64"));
    EXPECT_THAT(failure_of([] { Sweep({{"a", s8}}, {.ranges = {{"a", {1, 0xff}}}}); }), fails(2, "empty"));
    EXPECT_THAT(failure_of([] { Sweep({{"a", s8}}, {.values = {{"b", {1}}}}); }), fails(2, "no input 'b'"));
}

TEST(Sweep, RandomRowsDependOnlyOnSeedAndNumber) {
    const auto sweep = [](uint64_t seed) { return Sweep({{"a", f64}, {"b", f64}}, {Mode::random, 1ULL << 40, seed}); };
    const uint64_t first = (1ULL << 32) - 100;
    const Bits whole = column_of(sweep(1), 1, first, 300);
    EXPECT_EQ(column_of(sweep(1), 1, first + 77, 200), Bits(whole.begin() + 77, whole.begin() + 277));
    EXPECT_NE(column_of(sweep(2), 1, first, 300), whole);
    EXPECT_NE(column_of(sweep(1 + (1ULL << 32)), 1, first, 300), whole);
    EXPECT_NE(column_of(sweep(1), 1, first + (1ULL << 32), 300), whole);
}

TEST(Sweep, RandomRowsMixBoundariesWithUniformBitsAndKeepToARange) {
    const Bits values = column_of(Sweep({{"a", f32}}, {Mode::random, 50000}), 0, 0, 50000);
    for (const uint64_t corner : {0x0ULL, 0x80000000ULL, 0x1ULL, 0x7f800000ULL, 0x7fc00000ULL}) {
        EXPECT_THAT(values, testing::Contains(corner));
    }
    EXPECT_GT(std::set(values.begin(), values.end()).size(), 25000);
    const Sweep narrowed({{"a", f32}}, {Mode::random, 5000, 0, {{"a", {0x3f800000, 0x40000000}}}});
    EXPECT_THAT(column_of(narrowed, 0, 0, 5000),
                testing::Each(AllOf(testing::Ge(0x3f800000), testing::Le(0x40000000))));
}

TEST(DifferenceMeter, ClassifiesAndCountsUlps) {
    using enum DifferenceClass;
    const std::tuple<ValueType, uint64_t, uint64_t, Tolerance, DifferenceClass, uint64_t> cases[] = {
        {f32, 0x3f7fffff, 0x3f800001, {}, value, 2},
        {f32, 0x3f7fffff, 0x3f800001, {.ulp = 2}, tolerated, 2},
        {f32, 0x80000001, 0x00000001, {}, subnormal, 2},
        {f32, 0x80000000, 0, {.ulp = 9}, zero_sign, 0},
        {f32, 0x80000000, 0, {.any_zero = true}, tolerated, 0},
        {f16, 0x7e00, 0xffff, {}, nan_bits, 0},
        {f16, 0x7e00, 0xffff, {.any_nan = true}, tolerated, 0},
        {f16, 0x7c00, 0x7c01, {true, true, 9}, nan_or_number, 0},
        {s32, 0xffffffff, 1, {}, value, 2},
        {u32, 0xffffffff, 1, {}, value, 0xfffffffe},
        {f16x2, 0x80003c00, 0x00003c05, {.ulp = 5}, zero_sign, 5},
    };
    for (const auto& [type, a, b, tolerance, kind, ulp] : cases) {
        const Difference difference = DifferenceMeter(type, tolerance).between(a, b);
        EXPECT_EQ(difference.kind, kind) << a;
        EXPECT_EQ(difference.ulp, ulp) << a;
    }
}

}  // namespace
}  // namespace assay::test
