#pragma once

#include <cstdint>

#include "assay/value_type.hpp"
#include "support/bits.hpp"

namespace assay {

enum class Rounding : uint8_t { nearest_even, toward_zero, down, up, nearest_away };

/// A binary floating-point format: sign, exponent and fraction, from the top bit down.
struct FloatFormat {
    unsigned exponent_bits;
    unsigned fraction_bits;
    bool has_infinity = true;  ///< Without one, the only NaN has every exponent and fraction bit set.

    [[nodiscard]] constexpr unsigned bits() const { return 1 + exponent_bits + fraction_bits; }
    [[nodiscard]] constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
    [[nodiscard]] constexpr int min_exponent() const { return 1 - bias(); }

    [[nodiscard]] constexpr uint64_t sign_bit() const { return uint64_t{1} << (bits() - 1); }
    [[nodiscard]] constexpr uint64_t magnitude_mask() const { return sign_bit() - 1; }
    [[nodiscard]] constexpr uint64_t fraction_mask() const { return low_bits(fraction_bits); }
    [[nodiscard]] constexpr uint64_t quiet_bit() const { return uint64_t{1} << (fraction_bits - 1); }

    /// The bits of 2 to the power `exponent`, which must be normal.
    [[nodiscard]] constexpr uint64_t power_of_two(int exponent) const {
        return static_cast<uint64_t>(exponent + bias()) << fraction_bits;
    }
    [[nodiscard]] constexpr uint64_t one() const { return power_of_two(0); }
    [[nodiscard]] constexpr uint64_t min_normal() const { return uint64_t{1} << fraction_bits; }
    [[nodiscard]] constexpr uint64_t max_finite() const { return infinity() - 1; }

    /// The first magnitude that is not finite: NaN where the format has no infinity.
    [[nodiscard]] constexpr uint64_t infinity() const {
        return has_infinity ? low_bits(exponent_bits) << fraction_bits : magnitude_mask();
    }

    /// The largest magnitude that is not a NaN.
    [[nodiscard]] constexpr uint64_t max_number() const { return has_infinity ? infinity() : max_finite(); }

    [[nodiscard]] constexpr bool is_negative(uint64_t value) const { return (value & sign_bit()) != 0; }
    [[nodiscard]] constexpr uint64_t magnitude(uint64_t value) const { return value & magnitude_mask(); }
    [[nodiscard]] constexpr bool is_nan(uint64_t value) const { return magnitude(value) > max_number(); }
    [[nodiscard]] constexpr bool is_finite(uint64_t value) const { return magnitude(value) < infinity(); }
    [[nodiscard]] constexpr bool is_subnormal(uint64_t value) const { return magnitude(value) - 1 < fraction_mask(); }

    constexpr bool operator==(const FloatFormat&) const = default;
};

inline constexpr FloatFormat e4m3_format{4, 3, false};
inline constexpr FloatFormat e5m2_format{5, 2};
inline constexpr FloatFormat f16_format{5, 10};
inline constexpr FloatFormat bf16_format{8, 7};
inline constexpr FloatFormat f32_format{8, 23};
inline constexpr FloatFormat f64_format{11, 52};

/// A tf32 register holds these 19 bits above 13 that are ignored.
inline constexpr FloatFormat tf32_format{8, 10};
inline constexpr unsigned tf32_padding_bits = 13;

/// The layout of one element of a floating type in a register; tf32 is laid out as f32.
FloatFormat float_format(ValueType type);

/// The number (-1)^negative x significand x 2^exponent.
struct ExactNumber {
    bool negative = false;
    uint64_t significand = 0;
    int exponent = 0;
};

/// `bits` must be finite.
constexpr ExactNumber unpack(FloatFormat format, uint64_t bits) {
    const int field = static_cast<int>(format.magnitude(bits) >> format.fraction_bits);
    const uint64_t leading_one = field == 0 ? 0 : format.min_normal();
    const int exponent = field == 0 ? format.min_exponent() : field - format.bias();
    return {format.is_negative(bits), leading_one | (bits & format.fraction_mask()),
            exponent - static_cast<int>(format.fraction_bits)};
}

/// Rounds once, as IEEE 754 does. An overflow to infinity gives NaN in a format that has no infinity.
uint64_t round_to_format(FloatFormat format, ExactNumber number, Rounding rounding);

/// Exact, but for the bits of a NaN.
double to_double(FloatFormat format, uint64_t bits);

}  // namespace assay
