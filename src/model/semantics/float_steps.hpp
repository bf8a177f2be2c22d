#pragma once

// Steps that several families share. Each adds loops to a recipe.

#include "model/recipe.hpp"
#include "number/lane_float.hpp"

namespace assay::model {

/// Subnormals to zero of the same sign.
template <typename Bits>
Lanes<Bits> flush(Recipe& recipe, FloatFormat format, Lanes<Bits> x);

/// The same, if the instruction has .ftz.
template <typename Bits>
Lanes<Bits> flush_if_ftz(Recipe& recipe, FloatFormat format, Lanes<Bits> x) {
    return recipe.form().has("ftz") ? flush(recipe, format, x) : x;
}

/// Applies the instruction's .sat or .relu, if any.
template <typename Bits>
Lanes<Bits> clamp_result(Recipe& recipe, FloatFormat format, Lanes<Bits> x);

/// To f32, exactly, from a narrower format.
Word widen(Recipe& recipe, FloatFormat from, Word x);

/// From f32 or f64. A NaN gives the canonical NaN.
template <typename Bits>
Word narrow(Recipe& recipe, FloatFormat to, Rounding rounding, Lanes<Bits> x, bool saturate = false);

/// The chip's f32 multiply. With `ftz`, it flushes operands and result.
Word multiply_f32(Recipe& recipe, Rounding rounding, bool ftz, Word a, Word b);

/// The chip's f64 results keep the payload of the first NaN among the operands given, and set its quiet bit.
/// An invalid operation on numbers gives this.
inline constexpr uint64_t invalid_f64 = 0xfff8000000000000;

template <typename... Operands>
uint64_t with_f64_nan(double result, Operands... operands) {
    constexpr FloatMasks<uint64_t> masks = host_masks<uint64_t>;
    uint64_t nan = 0;
    ((nan = nan == 0 && masks.is_nan(operands) ? operands | masks.quiet_bit : nan), ...);
    return masks.is_nan(as_bits(result)) ? (nan == 0 ? invalid_f64 : nan) : as_bits(result);
}

}  // namespace assay::model
