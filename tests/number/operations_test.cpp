#include <mpfr.h>

#include <random>

#include "harness.hpp"
#include "number/operations/approximations.hpp"
#include "number/operations/comparisons.hpp"
#include "number/operations/conversions.hpp"
#include "number/operations/short_forms.hpp"

namespace assay::test {
namespace {

struct Direction {
    Rounding ours;
    mpfr_rnd_t theirs;
};

constexpr Direction directions[] = {{Rounding::nearest_even, MPFR_RNDN},
                                    {Rounding::toward_zero, MPFR_RNDZ},
                                    {Rounding::down, MPFR_RNDD},
                                    {Rounding::up, MPFR_RNDU}};

uint32_t fma_by_mpfr(mpfr_rnd_t direction, uint32_t a, uint32_t b, uint32_t c) {
    constexpr int bits_of_any_sum = 600;
    MPFR_DECL_INIT(sum, bits_of_any_sum);
    mpfr_set_flt(sum, as_float(a), direction);
    mpfr_mul_d(sum, sum, as_float(b), direction);
    mpfr_add_d(sum, sum, as_float(c), direction);
    return as_bits(mpfr_get_flt(sum, direction));
}

TEST(Operations, RoundPlainBitsAsMpfrDoes) {
    std::mt19937 random(1);
    const auto finite = [&] {
        return static_cast<uint32_t>(random() % f32_format.infinity() | (random() & f32_format.sign_bit()));
    };
    for (int trial = 0; trial < 20000; ++trial) {
        const uint32_t a = finite();
        const uint32_t b = finite();
        const uint32_t c = finite();
        for (const auto [ours, theirs] : directions) {
            ASSERT_EQ(op::fma(f32_format, {ours}, a, b, c), fma_by_mpfr(theirs, a, b, c)) << a << ' ' << b << ' ' << c;
            ASSERT_EQ(op::float_sum(f32_format, {ours}, op::Sum::add, a, c),
                      fma_by_mpfr(theirs, a, f32_format.one(), c))
                << a << ' ' << c;
        }
    }
}

/// The recordings hold only some of the immediates that choose these.
TEST(Operations, ShortFormsOfShiftsAndProductsAreThoseOfWholeNumbers) {
    std::mt19937 random(2);
    const auto word = [&]() -> uint32_t { return random() % 4 == 0 ? 0 - random() % 3 : random(); };
    for (unsigned trial = 0; trial < 20000; ++trial) {
        const uint32_t a = word();
        const uint32_t low = word();
        const uint32_t high = word();
        const uint64_t pair = uint64_t{high} << 32 | low;
        const bool is_signed = random() % 2 == 0;
        const auto extended = [&](uint32_t x) -> uint64_t { return is_signed ? sign_extend(x, 32) : x; };

        const unsigned places = 1 + trial % 31;
        const op::PairShift mode{random() % 2 == 0, false, {32, is_signed}, random() % 2 == 0};
        const uint64_t rightward =
            is_signed ? static_cast<uint64_t>(static_cast<int64_t>(pair) >> places) : pair >> places;
        const auto shifted =
            static_cast<uint32_t>((mode.is_left ? pair << places : rightward) >> 32 * mode.gives_high_word);
        ASSERT_EQ(op::shift_pair_by(mode, places, low, high), shifted) << trial;
        ASSERT_EQ(op::shift_pair_within_word(mode, low, high, places), shifted) << trial;

        const uint32_t b = word();
        ASSERT_EQ(op::high_word_of_multiply_add(is_signed, a, b, low, high), (extended(a) * extended(b) + pair) >> 32);
        const unsigned power = 1 + trial % 30;
        ASSERT_EQ(op::high_word_of_shifted_sum(is_signed, power, a, low, high), ((extended(a) << power) + pair) >> 32);
    }
}

/// These are an H100's answers.
TEST(Operations, GiveTheChipsBitsWithoutAModel) {
    EXPECT_EQ(op::approximate_quotient(false, true, as_bits(66.0F), as_bits(33.0F)), 0x3fffffffU);
    EXPECT_EQ(op::multiply(f32_format, {}, as_bits(0.0F), 0x7f800000U), 0x7fffffffU);
    EXPECT_EQ(op::extreme(f32_format, {}, as_bits(0.0F), as_bits(-0.0F)), as_bits(-0.0F));
    EXPECT_EQ(op::float_to_integer<uint32_t>({32, true}, Rounding::toward_zero, 0x7fc00000U), 0U);
    EXPECT_EQ(op::divide(op::IntegerFormat{}, op::Division::quotient, 7U, 0U), 0xffffffffU);
}

}  // namespace

}  // namespace assay::test
