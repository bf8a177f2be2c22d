#pragma once

// Floating-point operations that a chip has, and that no portable language spells.

#include <cmath>

#include "number/operations/comparisons.hpp"
#include "number/operations/floats.hpp"

namespace assay::op {

/// Only changes the sign bit: it clears it if asked, and then flips it if asked.
template <typename Operand>
Operand with_sign_bit(FloatFormat format, bool clears, bool flips, Operand a) {
    using Bits = BitsOf<Operand>;
    const auto sign = static_cast<Bits>(format.sign_bit());
    return clears || flips ? each([cleared = clears ? sign : 0,
                                   flipped = flips ? sign : 0](Bits x) { return (x & ~cleared) ^ flipped; },
                                  a)
                           : a;
}

/// The same, but it leaves a NaN alone.
template <typename Operand>
Operand with_sign_of_number(FloatFormat format, bool clears, bool flips, Operand a) {
    using Bits = BitsOf<Operand>;
    const FloatMasks<Bits> masks(format);
    const auto change = [masks, cleared = clears ? masks.sign : 0, flipped = flips ? masks.sign : 0](Bits x) {
        return masks.is_nan(x) ? x : (x & ~cleared) ^ flipped;
    };
    return clears || flips ? each(change, a) : a;
}

/// A number gets the sign that a x b would have. A NaN stays as it is.
template <typename Operand>
Operand with_sign_of_product(FloatFormat format, Operand value, Operand a, Operand b) {
    const auto change = [masks = FloatMasks<uint32_t>(format)](uint32_t x, uint32_t left, uint32_t right) {
        return masks.is_nan(x) ? x : masks.magnitude(x) | ((left ^ right) & masks.sign);
    };
    return each(change, value, a, b);
}

/// a x b x 2^`exponent` in f32, rounded once.
template <typename Operand>
Operand scaled_product(FloatMode mode, int exponent, Operand a, Operand b) {
    const auto exact = [scale = std::ldexp(1.0, exponent)](uint32_t x, uint32_t y) {
        return as_bits(static_cast<double>(as_float(x)) * as_float(y) * scale);
    };
    const WideLike<Operand> product =
        each(exact, flush_if(mode.flushes, f32_format, a), flush_if(mode.flushes, f32_format, b));
    Operand result = narrow(f32_format, mode.rounding, product);
    if (mode.flushes) {
        const auto doubled = each([](uint64_t x) { return as_bits(2 * as_float(x)); }, product);
        const auto flush = [](uint32_t rounded, uint32_t twice) {
            return f32_masks.magnitude(twice) < 2 * f32_masks.min_normal ? rounded & f32_masks.sign : rounded;
        };
        result = each(flush, result, narrow(f32_format, mode.rounding, doubled));
    }
    return apply_clamp(mode.clamp, f32_format, result);
}

/// The f32 factor `a`, or +0 if it or `b` is zero or subnormal. So zero times anything is +0.
template <typename Operand>
Operand zero_if_either_is(Operand a, Operand b) {
    return each([](uint32_t x, uint32_t y) { return f32_masks.is_tiny(x) || f32_masks.is_tiny(y) ? 0 : x; }, a, b);
}

/// Whether a / b in f32 is near enough to the ends of the range that a plain Newton step could be wrong.
template <typename Operand>
Operand needs_careful_division(Operand a, Operand b) {
    const auto test = [](uint32_t x, uint32_t y) {
        const int dividend = static_cast<int>(f32_masks.magnitude(x) >> f32_format.fraction_bits) - f32_format.bias();
        const int divisor = static_cast<int>(f32_masks.magnitude(y) >> f32_format.fraction_bits) - f32_format.bias();
        return dividend <= -103 || dividend >= 128 || divisor <= -126 || divisor >= 125 || dividend - divisor <= -125 ||
               dividend - divisor >= 127;
    };
    return each(test, a, b);
}

/// Whether the f64 `a`, and not `b`, is the extreme of the two. A number wins over a NaN, and -0 is below +0.
/// Of equal ones, `a` is the least.
template <typename Operand>
WordLike<Operand> is_extreme(Extreme which, Operand a, Operand b) {
    const auto wins = [wants_least = which == Extreme::least](uint64_t x, uint64_t y) {
        const auto rank = [](uint64_t value) { return value ^ (sign_mask(value) | f64_masks.sign); };
        return !f64_masks.is_nan(x) && (f64_masks.is_nan(y) || (rank(x) <= rank(y)) == wants_least);
    };
    return each(wins, a, b);
}

}  // namespace assay::op
