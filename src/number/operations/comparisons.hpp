#pragma once

// A test gives 1 or 0.

#include <algorithm>
#include <utility>

#include "number/operations/float_steps.hpp"
#include "number/operations/integers.hpp"
#include "number/relation.hpp"

namespace assay::op {

/// Unlike other operations on integers, it takes its operands zero-extended.
template <typename Operand>
WordLike<Operand> compare(IntegerFormat format, Relations accepted, Operand a, Operand b) {
    using Bits = BitsOf<Operand>;
    const auto sign = static_cast<Bits>(format.most_negative());
    return each([=](Bits x, Bits y) { return std::min(relation_of(x ^ sign, y ^ sign) & accepted, 1U); }, a, b);
}

template <typename Operand>
WordLike<Operand> compare(FloatFormat format, FloatMode mode, Relations accepted, Operand a, Operand b) {
    using Bits = BitsOf<Operand>;
    const auto holds = [accepted, masks = FloatMasks<Bits>(format)](Bits x, Bits y) {
        const bool has_nan = masks.is_nan(std::max(masks.magnitude(x), masks.magnitude(y)));
        return std::min((has_nan ? relation::unordered : relation_of(masks.order(x), masks.order(y))) & accepted, 1U);
    };
    return each(holds, flush_if(mode.flushes, format, a), flush_if(mode.flushes, format, b));
}

/// `bits` for 1, and 0 for 0.
template <typename Operand>
Operand bits_if(uint32_t bits, Operand holds) {
    return each([bits](uint32_t x) { return (0 - x) & bits; }, holds);
}

/// Zero counts as normal.
enum class FloatClass : uint8_t { finite, infinite, number, nan, normal, subnormal };

/// Of f32 or f64.
template <typename Operand>
WordLike<Operand> is_in_class(FloatClass wanted, Operand a) {
    using Bits = BitsOf<Operand>;
    constexpr FloatMasks<Bits> masks = host_masks<Bits>;
    // The magnitudes of each class, but for the normal numbers those that they leave out.
    constexpr std::pair<Bits, Bits> ranges[] = {{0, masks.infinity - 1},   {masks.infinity, masks.infinity},
                                                {0, masks.infinity},       {masks.infinity + 1, masks.sign},
                                                {1, masks.min_normal - 1}, {1, masks.min_normal - 1}};
    const auto test = [range = ranges[static_cast<size_t>(wanted)], is_normal = wanted == FloatClass::normal](Bits x) {
        const Bits size = host_masks<Bits>.magnitude(x);
        const bool is_inside = size >= range.first && size <= range.second;
        return is_normal ? !is_inside && size < host_masks<Bits>.infinity : is_inside;
    };
    return each(test, a);
}

}  // namespace assay::op
