#pragma once

#include <algorithm>
#include <cmath>

#include "number/operations/float_steps.hpp"
#include "number/operations/integers.hpp"

namespace assay::op {

/// From f32 or f64, saturating. A NaN gives 0 from f32 to 32 bits or fewer, and else the result's top bit.
template <typename Result, typename Operand>
auto float_to_integer(IntegerFormat to, Rounding rounding, Operand a) {
    using Bits = BitsOf<Operand>;
    static constexpr FloatFormat format = host_format<Bits>;
    static constexpr FloatMasks<Bits> masks = host_masks<Bits>;
    static constexpr Bits integer_field = format.bias() + format.fraction_bits;  // From here on, an ulp is 1 or more.
    const bool nan_is_zero = width_of<Bits> == 32 && to.bits != 64;
    const auto convert = [rounder = RoundingMasks<Bits>(rounding), lowest = static_cast<Result>(to.most_negative()),
                          highest = static_cast<Result>(to.most_positive()),
                          nan = nan_is_zero ? 0 : Result{1} << (to.bits - 1)](Bits x) {
        constexpr Bits result_bits = width_of<Result>;
        const Bits field = std::max<Bits>(masks.magnitude(x) >> format.fraction_bits, 1);
        const Bits significand = masks.magnitude(x) - ((field - 1) << format.fraction_bits);
        const Bits right = std::min<Bits>(integer_field - std::min(field, integer_field), format.fraction_bits + 2);
        const Result left = std::min(std::max(field, integer_field) - integer_field, result_bits - 1);
        const Result whole = Result{rounder.shift_right(2 * significand, right + 1, sign_mask(x))} << left;
        const Result size = field >= format.bias() + result_bits ? ~Result{0} : whole;
        const Result clamped = x >= masks.sign ? 0 - std::min(size, lowest) : std::min(size, highest);
        return masks.is_nan(x) ? nan : clamped;
    };
    return each(convert, a);
}

/// From 64 bits, to any format.
template <typename Operand>
Operand long_integer_to_float(bool is_signed, FloatFormat to, FloatMode mode, Operand a) {
    const auto convert = [to, rounding = mode.rounding, is_signed](uint64_t x) {
        const bool negative = is_signed && static_cast<int64_t>(x) < 0;
        return round_to_format(to, {negative, negative ? 0 - x : x, 0}, rounding);
    };
    return apply_clamp(mode.clamp, to, each(convert, a));
}

/// Through a signed number, as processors convert those. The offset is 2^31 for an unsigned one, and else 0.
inline double exact_value(uint32_t a, uint32_t offset) {
    return static_cast<double>(static_cast<int32_t>(a - offset)) + offset;
}

template <typename Operand>
WideLike<Operand> integer_to_f64(bool is_signed, FloatMode mode, Operand a) {
    const auto convert = [offset = is_signed ? 0 : f32_masks.sign](uint32_t x) {
        return as_bits(exact_value(x, offset));
    };
    return apply_clamp(mode.clamp, f64_format, each(convert, a));
}

/// From 32 bits, to f32 or a narrower format.
template <typename Operand>
Operand integer_to_float(bool is_signed, FloatFormat to, FloatMode mode, Operand a) {
    if (to != f32_format) {
        // A large number's low byte only matters as a sticky bit, and without it the number fits an f32.
        const auto shorten = [lift = is_signed ? 1U << 23 : 0](uint32_t x) {
            constexpr uint32_t low_byte = 0xff;
            return x + lift < 1U << 24 ? x : (x | ((x & low_byte) + low_byte)) & ~low_byte;
        };
        a = each(shorten, a);
    }
    // Rounding down, the sum in `exact_value` would make zero negative.
    const auto convert = [offset = is_signed ? 0 : f32_masks.sign](uint32_t x) {
        return as_bits(static_cast<float>(exact_value(x, offset))) & (x == 0 ? 0 : UINT32_MAX);
    };
    const Operand rounded = each_rounded(mode.rounding, convert, a);
    return apply_clamp(mode.clamp, to, to == f32_format ? rounded : narrow(to, mode.rounding, rounded));
}

/// An f32 or f64, to a whole number in the same format.
template <typename Operand>
Operand round_to_whole(Rounding rounding, Operand a) {
    using Bits = BitsOf<Operand>;
    const auto round = [](Bits x) {
        const Bits nan = width_of<Bits> == 64 ? x | host_masks<Bits>.quiet_bit : host_masks<Bits>.canonical_nan();
        return host_masks<Bits>.is_nan(x) ? nan : as_bits(std::nearbyint(as_float(x)));
    };
    return each_rounded(rounding, round, a);
}

/// Of an f32.
template <typename Operand>
Operand with_canonical_nan(Operand a) {
    return each([](uint32_t x) { return f32_masks.canonical(x); }, a);
}

/// A NaN keeps its sign and payload, and becomes quiet.
template <typename Operand>
WideLike<Operand> f32_to_f64(Operand a) {
    const auto extend = [](uint32_t x) {
        const uint64_t payload = uint64_t{x} << (f64_format.fraction_bits - f32_format.fraction_bits);
        const uint64_t nan = uint64_t{x & f32_masks.sign} << 32 | f64_masks.infinity | f64_masks.quiet_bit | payload;
        return f32_masks.is_nan(x) ? nan : as_bits(static_cast<double>(as_float(x)));
    };
    return each(extend, a);
}

/// A NaN keeps its sign and the top of its payload, and becomes quiet.
template <typename Operand>
WordLike<Operand> from_f64(FloatFormat to, FloatMode mode, Operand a) {
    const auto keep_nan = [masks = FloatMasks<uint32_t>(to), dropped = f64_format.fraction_bits - to.fraction_bits](
                              uint64_t x, uint32_t number) {
        const uint32_t payload = static_cast<uint32_t>(x >> dropped) & (masks.min_normal - 1);
        const uint32_t nan =
            (static_cast<uint32_t>(sign_mask(x)) & masks.sign) | masks.infinity | masks.quiet_bit | payload;
        return f64_masks.is_nan(x) ? nan : number;
    };
    return apply_clamp(mode.clamp, to, flush_if(mode.flushes, to, each(keep_nan, a, narrow(to, mode.rounding, a))));
}

/// From f32, with the padding bits zero. Ties away from zero add half a unit and cut, so a NaN can become infinite;
/// only they take `stays_finite`.
template <typename Operand>
Operand to_tf32(FloatMode mode, bool stays_finite, Operand a) {
    constexpr uint32_t unit = 1 << tf32_padding_bits;
    if (mode.rounding != Rounding::nearest_away) {
        const Operand rounded = apply_clamp(mode.clamp, tf32_format, narrow(tf32_format, mode.rounding, a));
        return each([](uint32_t x) { return x * unit; }, rounded);
    }
    const auto round = [retreat = stays_finite ? unit : 0](uint32_t x) {
        const uint32_t rounded = (f32_masks.magnitude(x) < f32_masks.infinity ? x + unit / 2 : x) & ~(unit - 1);
        return f32_masks.magnitude(rounded) < f32_masks.infinity ? rounded : rounded - retreat;
    };
    return each(round, a);
}

}  // namespace assay::op
