#include "model/semantics/float_steps.hpp"

namespace assay::model {

template <typename Bits>
Lanes<Bits> flush(Recipe& recipe, FloatFormat format, Lanes<Bits> x) {
    return recipe.map([masks = FloatMasks<Bits>(format)](Bits a) { return masks.flushed(a); }, x);
}

template <typename Bits>
Lanes<Bits> clamp_result(Recipe& recipe, FloatFormat format, Lanes<Bits> x) {
    const FloatMasks<Bits> masks(format);
    if (recipe.form().has("sat")) {
        return recipe.map([masks](Bits a) { return masks.saturated(a); }, x);
    }
    if (recipe.form().has("relu")) {
        return recipe.map([masks](Bits a) { return a >= masks.sign ? 0 : a; }, x);
    }
    return x;
}

Word widen(Recipe& recipe, FloatFormat from, Word x) {
    if (from == bf16_format) {
        return recipe.map([](uint32_t a) { return a << 16; }, x);
    }
    return from == f32_format ? x : recipe.map(Widening(from), x);
}

template <typename Bits>
Word narrow(Recipe& recipe, FloatFormat to, Rounding rounding, Lanes<Bits> x, bool saturate) {
    return recipe.resize<uint32_t>(recipe.map(Narrowing<Bits>(to, rounding, saturate), x));
}

Word multiply_f32(Recipe& recipe, Rounding rounding, bool ftz, Word a, Word b) {
    static constexpr FloatMasks<uint32_t> masks = host_masks<uint32_t>;
    if (!ftz) {
        const auto multiply = [](uint32_t x, uint32_t y) {
            return masks.canonical(as_bits(as_float(x) * as_float(y)));
        };
        return recipe.map_rounded(rounding, multiply, a, b);
    }
    // A result is flushed if it would be tiny when rounded to full precision, which the doubled product shows.
    const auto multiply = [](uint32_t x, uint32_t y) {
        const float left = as_float(masks.flushed(x));
        const float right = as_float(masks.flushed(y));
        const uint32_t product = as_bits(left * right);
        const bool is_tiny = masks.magnitude(as_bits((left + left) * right)) < 2 * masks.min_normal;
        return is_tiny ? product & masks.sign : masks.canonical(product);
    };
    return recipe.map_rounded(rounding, multiply, a, b);
}

template Word flush(Recipe&, FloatFormat, Word);
template Wide flush(Recipe&, FloatFormat, Wide);
template Word clamp_result(Recipe&, FloatFormat, Word);
template Wide clamp_result(Recipe&, FloatFormat, Wide);
template Word narrow(Recipe&, FloatFormat, Rounding, Word, bool);
template Word narrow(Recipe&, FloatFormat, Rounding, Wide, bool);

}  // namespace assay::model
