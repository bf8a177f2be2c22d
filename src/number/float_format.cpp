#include "number/float_format.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace assay {
namespace {

bool rounds_away_from_zero(Rounding rounding, bool negative) {
    return rounding == (negative ? Rounding::down : Rounding::up);
}

uint64_t shift_right_rounded(ExactNumber number, int shift, Rounding rounding) {
    // Any longer shift leaves less than half, as this one does.
    shift = std::min(shift, 66);
    const auto kept = static_cast<uint64_t>(uint128{number.significand} >> shift);
    const uint128 dropped = number.significand - (uint128{kept} << shift);
    const uint128 half = uint128{1} << (shift - 1);
    switch (rounding) {
        case Rounding::nearest_even: return kept + (dropped > half || (dropped == half && kept % 2 == 1) ? 1 : 0);
        case Rounding::nearest_away: return kept + (dropped >= half ? 1 : 0);
        default: return kept + (dropped != 0 && rounds_away_from_zero(rounding, number.negative) ? 1 : 0);
    }
}

}  // namespace

FloatFormat float_format(ValueType type) {
    switch (info(type).element) {
        case ValueType::e4m3: return e4m3_format;
        case ValueType::e5m2: return e5m2_format;
        case ValueType::f16: return f16_format;
        case ValueType::bf16: return bf16_format;
        case ValueType::f64: return f64_format;
        default: return f32_format;
    }
}

uint64_t round_to_format(FloatFormat format, ExactNumber number, Rounding rounding) {
    const uint64_t sign = number.negative ? format.sign_bit() : 0;
    if (number.significand == 0) {
        return sign;
    }
    const int leading = number.exponent + static_cast<int>(std::bit_width(number.significand)) - 1;
    const int exponent = std::max(leading, format.min_exponent());
    const int shift = exponent - static_cast<int>(format.fraction_bits) - number.exponent;
    const uint64_t kept = shift <= 0 ? number.significand << -shift : shift_right_rounded(number, shift, rounding);

    // The leading one of `kept`, and a carry out of it, add to the exponent field.
    const uint128 magnitude = (static_cast<uint128>(exponent - format.min_exponent()) << format.fraction_bits) + kept;
    if (magnitude <= format.max_finite()) {
        return sign | static_cast<uint64_t>(magnitude);
    }
    const bool to_infinity = rounding == Rounding::nearest_even || rounding == Rounding::nearest_away ||
                             rounds_away_from_zero(rounding, number.negative);
    return sign | (to_infinity ? format.infinity() : format.max_finite());
}

double to_double(FloatFormat format, uint64_t bits) {
    if (format.is_nan(bits)) {
        return std::numeric_limits<double>::quiet_NaN();
    }
    if (!format.is_finite(bits)) {
        return (format.is_negative(bits) ? -1 : 1) * std::numeric_limits<double>::infinity();
    }
    return std::bit_cast<double>(round_to_format(f64_format, unpack(format, bits), Rounding::nearest_even));
}

}  // namespace assay
