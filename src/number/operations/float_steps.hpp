#pragma once

// What the floating-point operations share. NaNs and flushing follow NVIDIA's chips; number/amd has AMD's rules.

#include "number/lane_float.hpp"
#include "number/operations/fields.hpp"

namespace assay::op {

enum class Clamp : uint8_t {
    none,
    zero_to_one,  ///< A NaN gives +0.
    not_negative,
};

struct FloatMode {
    Rounding rounding = Rounding::nearest_even;
    bool flushes = false;  ///< Subnormal operands and results become zero of the same sign.
    Clamp clamp = Clamp::none;
};

inline constexpr FloatMasks<uint32_t> f32_masks = host_masks<uint32_t>;
inline constexpr FloatMasks<uint64_t> f64_masks = host_masks<uint64_t>;

template <typename Operand>
Operand flush_if(bool flushes, FloatFormat format, Operand a) {
    using Bits = BitsOf<Operand>;
    return flushes ? each([masks = FloatMasks<Bits>(format)](Bits x) { return masks.flushed(x); }, a) : a;
}

template <typename Operand>
Operand apply_clamp(Clamp clamp, FloatFormat format, Operand a) {
    using Bits = BitsOf<Operand>;
    const FloatMasks<Bits> masks(format);
    if (clamp == Clamp::zero_to_one) {
        return each([masks](Bits x) { return masks.saturated(x); }, a);
    }
    return clamp == Clamp::not_negative ? each([masks](Bits x) { return x >= masks.sign ? 0 : x; }, a) : a;
}

/// To f32, exactly, from a format that is no wider.
template <typename Operand>
Operand widen(FloatFormat from, Operand a) {
    if (from == bf16_format) {
        return each([](uint32_t x) { return x << 16; }, a);
    }
    return from == f32_format ? a : each(Widening(from), a);
}

/// From f32 or f64. A NaN gives the canonical NaN. With `stays_finite`, the largest number stands for infinity.
template <typename Operand>
WordLike<Operand> narrow(FloatFormat to, Rounding rounding, Operand a, bool stays_finite = false) {
    return resize<uint32_t>(each(Narrowing<BitsOf<Operand>>(to, rounding, stays_finite), a));
}

/// An f64 result keeps the payload of the first NaN among the operands given, and sets its quiet bit.
template <typename... Operands>
uint64_t with_f64_nan(double result, Operands... operands) {
    constexpr uint64_t invalid_operation = 0xfff8000000000000;
    uint64_t nan = 0;
    ((nan = nan == 0 && f64_masks.is_nan(operands) ? operands | f64_masks.quiet_bit : nan), ...);
    return f64_masks.is_nan(as_bits(result)) ? (nan == 0 ? invalid_operation : nan) : as_bits(result);
}

}  // namespace assay::op
