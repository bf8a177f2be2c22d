#pragma once

// The special-function unit, inside the code that NVIDIA's compiler puts around it for operands that it cannot take.

#include <cmath>
#include <span>

#include "number/operations/floats.hpp"
#include "number/sfu.hpp"

namespace assay::op {

/// The unit alone, on f32.
template <typename Operand>
Operand bare_unit(sfu::Function function, Operand a) {
    const auto evaluate = [function](std::span<const uint32_t> operands, std::span<uint32_t> results) {
        sfu::evaluate(function, operands, results);
    };
    return each_span(evaluate, a);
}

namespace approximation_detail {

template <typename Operand>
Operand times(Operand a, Operand b, bool flushes = false) {
    return multiply(f32_format, {.flushes = flushes}, a, b);
}

/// `if_tiny` for a subnormal or zero, `if_huge` above 2^126, else 1.
template <typename Operand>
Operand scale_for(Operand a, float if_tiny, float if_huge = 1) {
    const auto choose = [tiny = as_bits(if_tiny), huge = as_bits(if_huge)](uint32_t x) {
        return f32_masks.is_tiny(x) ? tiny
                                    : (f32_masks.magnitude(x) > f32_format.power_of_two(126) ? huge : f32_masks.one);
    };
    return each(choose, a);
}

/// Where the result would be subnormal, it is the square of that for half the exponent.
template <typename Operand>
Operand power_keeping_subnormals(Operand a) {
    const Operand is_low = each([](uint32_t x) { return as_float(x) < -126; }, a);
    const auto halve = [](uint32_t x, uint32_t low) {
        return low != 0 && x != (f32_masks.sign | f32_masks.infinity) ? x - f32_masks.min_normal : x;
    };
    const Operand y = bare_unit(sfu::Function::power_of_two, each(halve, a, is_low));
    return times(y, select(is_low, y, word_like(a, f32_masks.one)));
}

template <typename Operand>
Operand scaling_subnormals(sfu::Function function, Operand a) {
    const Operand scale = scale_for(a, 0x1p24F, function == sfu::Function::reciprocal ? 0.25F : 1);
    const Operand y = bare_unit(function, times(a, scale));
    switch (function) {
        case sfu::Function::reciprocal: return times(y, scale);
        case sfu::Function::root: return times(y, scale_for(a, 0x1p-12F));
        case sfu::Function::reciprocal_root: return times(y, scale_for(a, 0x1p12F));
        default: break;
    }
    const auto unscale = [](uint32_t x, uint32_t logarithm) {
        return f32_masks.canonical(as_bits(as_float(logarithm) - (f32_masks.is_tiny(x) ? 24.0F : 0.0F)));
    };
    return each(unscale, a, y);
}

}  // namespace approximation_detail

/// Angles are in radians.
template <typename Operand>
Operand approximate_f32(sfu::Function function, bool flushes, Operand a) {
    using namespace approximation_detail;
    if (function == sfu::Function::sine || function == sfu::Function::cosine) {
        constexpr uint32_t turns_per_radian = 0x3e22f983;
        return bare_unit(function, multiply(f32_format, {Rounding::toward_zero}, a, word_like(a, turns_per_radian)));
    }
    if (flushes || function == sfu::Function::tanh) {
        return bare_unit(function, a);
    }
    return function == sfu::Function::power_of_two ? power_keeping_subnormals(a) : scaling_subnormals(function, a);
}

/// The f32 result, truncated; what is too large for the format becomes infinite all the same.
template <typename Operand>
Operand approximate_half(sfu::Function function, FloatFormat format, Operand a) {
    const auto overflow = [limit = static_cast<uint32_t>(f32_format.power_of_two(format.bias() + 1))](uint32_t y) {
        return y >= limit && y < f32_masks.infinity ? f32_masks.infinity : y;
    };
    return narrow(format, Rounding::toward_zero, each(overflow, bare_unit(function, widen(format, a))));
}

/// a x (1 / b) in f32. Without `has_full_range`, the reciprocal of a divisor above 2^126 is zero.
template <typename Operand>
Operand approximate_quotient(bool flushes, bool has_full_range, Operand a, Operand b) {
    using namespace approximation_detail;
    const Operand scale = scale_for(b, flushes ? 1 : 0x1p24F, has_full_range ? 0.25F : 1);
    const Operand inverse = bare_unit(sfu::Function::reciprocal, times(b, scale, flushes));
    return times(times(a, scale, flushes), inverse, flushes);
}

/// The reciprocal or its root. The unit reads only the high word of an f64, and gives only that of the result.
template <typename Operand>
Operand seed_f64(sfu::Function function, Operand a) {
    static constexpr unsigned extra_bits = f64_format.fraction_bits - f32_format.fraction_bits;
    static constexpr uint64_t high_word = ~low_bits(32);
    const int root = function == sfu::Function::reciprocal_root ? 1 : 0;
    const auto exponent_of = [](uint64_t x) {
        return static_cast<int>(f64_masks.magnitude(x) >> f64_format.fraction_bits) - f64_format.bias();
    };
    const auto reduce = [=](uint64_t x) {
        return static_cast<uint32_t>(f32_format.power_of_two(exponent_of(x) & root) |
                                     (x & high_word & f64_format.fraction_mask()) >> extra_bits);
    };
    const auto assemble = [=](uint64_t whole, uint32_t y) {
        const uint64_t x = whole & high_word;
        const uint64_t sign = x & f64_masks.sign;
        if (f64_masks.is_tiny(x)) {
            return sign | f64_masks.infinity;
        }
        if (f64_masks.is_nan(x) || (root != 0 && sign != 0)) {
            return f64_masks.canonical_nan() & high_word;
        }
        const int64_t rebias = f64_format.bias() - f32_format.bias() - (exponent_of(x) >> root);
        const int64_t size = (int64_t{y} << extra_bits) + rebias * static_cast<int64_t>(f64_masks.min_normal);
        const bool vanishes =
            f64_masks.magnitude(x) == f64_masks.infinity || size < static_cast<int64_t>(f64_masks.min_normal);
        return sign | (vanishes ? 0 : size & high_word);
    };
    return each(assemble, a, bare_unit(function, each(reduce, a)));
}

/// The seed, refined by one cubic step.
template <typename Operand>
Operand refined_reciprocal_root(Operand a) {
    const Operand scaled =
        each([](uint64_t x) { return as_bits(as_float(x) * (f64_masks.is_tiny(x) ? 0x1p54 : 1)); }, a);
    const auto refine = [](uint64_t x, uint64_t x_scaled, uint64_t seed) {
        const double y = as_float(seed);
        const double error = std::fma(as_float(x_scaled), -(y * y), 1.0);
        const double refined =
            std::fma(std::fma(error, 0.375, 0.5), y * error, y) * (f64_masks.is_tiny(x) ? 0x1p27 : 1);
        return f64_masks.magnitude(x) == 0 || x == f64_masks.infinity ? seed : with_f64_nan(refined, x);
    };
    return each(refine, a, scaled, seed_f64(sfu::Function::reciprocal_root, scaled));
}

}  // namespace assay::op
