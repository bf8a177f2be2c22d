#pragma once

// IEEE arithmetic, from the host's unit. The 16-bit formats always round to nearest, and f64 neither flushes nor
// clamps.

#include <cmath>
#include <functional>

#include "number/operations/float_steps.hpp"
#include "number/operations/integers.hpp"

namespace assay::op {

namespace float_detail {

/// Keeps a NaN's sign, as a subtraction does.
template <typename Operand>
Operand negate_numbers(Operand a) {
    using Bits = BitsOf<Operand>;
    return each([](Bits x) { return host_masks<Bits>.is_nan(x) ? x : x ^ host_masks<Bits>.sign; }, a);
}

/// Stands for `doubled` where a tiny result is exact.
inline constexpr auto exact_when_tiny = [](auto...) { return 1.0F; };

/// A result is flushed if it would be tiny when rounded to full precision. `doubled` gives twice the result, to tell.
template <typename Plain, typename Doubled, typename... Operands>
auto on_f32(FloatMode mode, Plain plain, Doubled doubled, Operands... operands) {
    const auto keeping = [plain](auto... x) { return f32_masks.canonical(as_bits(plain(as_float(x)...))); };
    const auto flushing = [plain, doubled](auto... x) {
        const uint32_t result = as_bits(plain(as_float(f32_masks.flushed(x))...));
        const uint32_t twice = as_bits(doubled(as_float(f32_masks.flushed(x))...));
        const uint32_t smallest_kept =
            f32_masks.min_normal + (f32_masks.magnitude(twice) < 2 * f32_masks.min_normal ? 1 : 0);
        return f32_masks.magnitude(result) < smallest_kept ? result & f32_masks.sign : f32_masks.canonical(result);
    };
    return apply_clamp(mode.clamp, f32_format,
                       mode.flushes ? each_rounded(mode.rounding, flushing, operands...)
                                    : each_rounded(mode.rounding, keeping, operands...));
}

template <typename Operand>
Operand multiply_f32(Rounding rounding, bool flushes, Operand a, Operand b) {
    const auto keeping = [](uint32_t x, uint32_t y) { return f32_masks.canonical(as_bits(as_float(x) * as_float(y))); };
    const auto flushing = [](uint32_t x, uint32_t y) {
        const float left = as_float(f32_masks.flushed(x));
        const float right = as_float(f32_masks.flushed(y));
        const uint32_t product = as_bits(left * right);
        const bool is_tiny = f32_masks.magnitude(as_bits((left + left) * right)) < 2 * f32_masks.min_normal;
        return is_tiny ? product & f32_masks.sign : f32_masks.canonical(product);
    };
    return flushes ? each_rounded(rounding, flushing, a, b) : each_rounded(rounding, keeping, a, b);
}

template <typename Operand>
Operand from_half(FloatFormat format, FloatMode mode, Operand a) {
    return widen(format, flush_if(mode.flushes, format, a));
}

/// An f32 has more than twice a half's precision, so rounding a sum or product twice gives the same as once.
template <typename Operand>
WordLike<Operand> to_half(FloatFormat format, FloatMode mode, Operand exact) {
    using Bits = BitsOf<Operand>;
    if (mode.flushes) {
        // Below this, the result would still be tiny after rounding to full precision.
        constexpr FloatFormat wide = host_format<Bits>;
        const Bits threshold =
            wide.power_of_two(format.min_exponent()) - (Bits{1} << (wide.fraction_bits - format.fraction_bits - 1));
        exact = each(
            [threshold](Bits x) { return host_masks<Bits>.magnitude(x) < threshold ? x & host_masks<Bits>.sign : x; },
            exact);
    }
    return apply_clamp(mode.clamp, format, narrow(format, Rounding::nearest_even, exact));
}

/// a x b + c for f32 operands that came from 16 bits, rounded to odd, so that a second rounding does no harm.
inline constexpr auto fused_to_odd = [](uint32_t a, uint32_t b, uint32_t c) -> uint64_t {
    const double product = static_cast<double>(as_float(a)) * as_float(b);
    const double addend = as_float(c);
    const double sum = product + addend;
    const double addend_part = sum - product;
    const double error = (product - (sum - addend_part)) + (addend - addend_part);
    const uint64_t toward_zero = as_bits(sum) - ((as_bits(sum) ^ as_bits(error)) >> 63);
    return std::abs(error) > 0 ? toward_zero | 1 : as_bits(sum);
};

}  // namespace float_detail

template <typename Operand>
Operand float_sum(FloatFormat format, FloatMode mode, Sum sum, Operand a, Operand b) {
    using namespace float_detail;
    if constexpr (width_of<Operand> == 64) {
        const auto add = [](uint64_t x, uint64_t y) { return with_f64_nan(as_float(x) + as_float(y), y, x); };
        return each_rounded(mode.rounding, add, a, sum == Sum::add ? b : negate_numbers(b));
    } else if (format == f32_format) {
        return on_f32(mode, std::plus<float>(), exact_when_tiny, a, sum == Sum::add ? b : negate_numbers(b));
    } else {
        const auto add = [flipped = sum == Sum::subtract ? f32_masks.sign : 0](uint32_t x, uint32_t y) {
            return as_bits(as_float(x) + as_float(y ^ flipped));
        };
        return to_half(format, mode, each(add, from_half(format, mode, a), from_half(format, mode, b)));
    }
}

template <typename Operand>
Operand multiply(FloatFormat format, FloatMode mode, Operand a, Operand b) {
    using namespace float_detail;
    if constexpr (width_of<Operand> == 64) {
        return each_rounded(
            mode.rounding, [](uint64_t x, uint64_t y) { return with_f64_nan(as_float(x) * as_float(y), y, x); }, a, b);
    } else if (format == f32_format) {
        return apply_clamp(mode.clamp, format, multiply_f32(mode.rounding, mode.flushes, a, b));
    } else {
        return to_half(
            format, mode,
            multiply_f32(Rounding::nearest_even, false, from_half(format, mode, a), from_half(format, mode, b)));
    }
}

/// a x b + c, rounded once.
template <typename Operand>
Operand fma(FloatFormat format, FloatMode mode, Operand a, Operand b, Operand c) {
    using namespace float_detail;
    if constexpr (width_of<Operand> == 64) {
        const auto fused = [](uint64_t x, uint64_t y, uint64_t z) {
            return with_f64_nan(std::fma(as_float(x), as_float(y), as_float(z)), y, z, x);
        };
        return each_rounded(mode.rounding, fused, a, b, c);
    } else if (format == f32_format) {
        const auto fused = [](float x, float y, float z) { return std::fma(x, y, z); };
        const auto doubled = [](float x, float y, float z) { return std::fma(x + x, y, z + z); };
        return on_f32(mode, fused, doubled, a, b, c);
    } else {
        return to_half(
            format, mode,
            each(fused_to_odd, from_half(format, mode, a), from_half(format, mode, b), from_half(format, mode, c)));
    }
}

/// The result, or 0 if a 16-bit factor is the NaN that a tensor copy fills in for elements that are out of bounds.
template <typename Operand>
Operand zero_if_out_of_bounds(Operand a, Operand b, Operand result) {
    const auto choose = [](uint32_t x, uint32_t y, uint32_t kept) {
        constexpr uint32_t marker = 0x7ff7;
        constexpr FloatMasks<uint32_t> half(f16_format);
        return half.magnitude(x) == marker || half.magnitude(y) == marker ? 0 : kept;
    };
    return each(choose, a, b, result);
}

// These three are of f32 or f64, by the operands' width.

template <typename Operand>
Operand divide(FloatMode mode, Operand a, Operand b) {
    if constexpr (width_of<Operand> == 64) {
        return each_rounded(
            mode.rounding, [](uint64_t x, uint64_t y) { return with_f64_nan(as_float(x) / as_float(y), x, y); }, a, b);
    } else {
        return float_detail::on_f32(
            mode, std::divides<float>(), [](float x, float y) { return (x + x) / y; }, a, b);
    }
}

template <typename Operand>
Operand reciprocal(FloatMode mode, Operand a) {
    if constexpr (width_of<Operand> == 64) {
        return each_rounded(
            mode.rounding, [](uint64_t x) { return with_f64_nan(1 / as_float(x), x); }, a);
    } else {
        return divide(mode, word_like(a, f32_masks.one), a);
    }
}

template <typename Operand>
Operand square_root(FloatMode mode, Operand a) {
    if constexpr (width_of<Operand> == 64) {
        return each_rounded(
            mode.rounding, [](uint64_t x) { return with_f64_nan(std::sqrt(as_float(x)), x); }, a);
    } else {
        return float_detail::on_f32(
            mode, [](float x) { return std::sqrt(x); }, float_detail::exact_when_tiny, a);
    }
}

enum class SignChange : uint8_t { clear, flip };

/// It goes through the arithmetic unit, and so treats a NaN as that does.
template <typename Operand>
Operand change_sign(FloatFormat format, FloatMode mode, SignChange change, Operand a) {
    using Bits = BitsOf<Operand>;
    const FloatMasks<Bits> masks(format);
    const Bits kept = change == SignChange::clear ? masks.sign - 1 : ~Bits{0};
    const Bits flipped = change == SignChange::flip ? masks.sign : 0;
    const auto apply = [=](Bits x) {
        const Bits nan = width_of<Bits> == 64 ? x | masks.quiet_bit : masks.canonical_nan();
        return masks.is_nan(x) ? nan : (x & kept) ^ flipped;
    };
    return each(apply, flush_if(mode.flushes, format, a));
}

/// Of f32 or f64. It only moves bits.
template <typename Operand>
Operand with_sign_of(Operand sign, Operand a) {
    using Bits = BitsOf<Operand>;
    return each([](Bits from, Bits to) { return (from & host_masks<Bits>.sign) | host_masks<Bits>.magnitude(to); },
                sign, a);
}

struct ExtremeMode {
    Extreme which = Extreme::least;
    bool flushes = false;
    bool nan_wins = false;       ///< Otherwise a number wins over a NaN.
    bool of_magnitudes = false;  ///< The result then has the sign of the operands' product.
};

/// -0 is below +0.
template <typename Operand>
Operand extreme(FloatFormat format, ExtremeMode mode, Operand a, Operand b) {
    using Bits = BitsOf<Operand>;
    const FloatMasks<Bits> masks(format);
    const Bits reversed = mode.which == Extreme::greatest ? ~Bits{0} : 0;
    const Bits nans_allowed = mode.nan_wins ? 0 : 1;
    const Bits xored_sign = mode.of_magnitudes ? masks.sign : 0;
    const auto choose = [=](Bits left, Bits right) {
        const Bits x = left & ~xored_sign;
        const Bits y = right & ~xored_sign;
        // The winner has the lower key, and a NaN the highest.
        const auto key = [&](Bits value) {
            const Bits rank =
                ((value & masks.sign) != 0 ? masks.sign - 1 - masks.magnitude(value) : value | masks.sign) ^ reversed;
            return masks.is_nan(value) ? ~Bits{0} : rank;
        };
        const Bits nans = (masks.is_nan(x) ? 1 : 0) + (masks.is_nan(y) ? 1 : 0);
        const Bits nan = width_of<Bits> == 64 ? y | masks.quiet_bit : masks.canonical_nan();
        return nans > nans_allowed ? nan : (key(x) < key(y) ? x : y) | ((left ^ right) & xored_sign);
    };
    return each(choose, flush_if(mode.flushes, format, a), flush_if(mode.flushes, format, b));
}

}  // namespace assay::op
