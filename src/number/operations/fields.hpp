#pragma once

#include <type_traits>
#include <vector>

#include "number/operations/each.hpp"

namespace assay::op {

/// Zero-extends or cuts.
template <typename To, typename Operand>
auto resize(Operand x) {
    if constexpr (std::is_same_v<To, BitsOf<Operand>>) {
        return x;
    } else {
        return each([](BitsOf<Operand> bits) { return static_cast<To>(bits); }, x);
    }
}

template <typename Operand>
Operand select(WordLike<Operand> condition, Operand if_true, Operand if_false) {
    using Bits = BitsOf<Operand>;
    return each([](uint32_t holds, Bits a, Bits b) { return holds != 0 ? a : b; }, condition, if_true, if_false);
}

/// `bits` bits from bit `first` up, zero-extended or sign-extended.
template <typename Operand>
Operand extract(Operand x, unsigned first, unsigned bits, bool is_signed = false) {
    using Bits = BitsOf<Operand>;
    const Bits sign = is_signed ? Bits{1} << (bits - 1) : 0;
    return each([first = Bits{first}, sign,
                 kept = static_cast<Bits>(low_bits(bits))](Bits a) { return ((a >> first & kept) ^ sign) - sign; },
                x);
}

/// Puts elements of `bits` bits side by side, the first lowest. Their higher bits do not matter.
template <typename Operand>
Operand pack(const std::vector<Operand>& elements, unsigned bits) {
    using Bits = BitsOf<Operand>;
    const auto append = [shift = Bits{bits}, kept = static_cast<Bits>(low_bits(bits))](Bits high, Bits low) {
        return high << shift | (low & kept);
    };
    Operand result = elements.back();
    for (size_t index = elements.size() - 1; index-- > 0;) {
        result = each(append, result, elements[index]);
    }
    return result;
}

/// Calls `operation` with every element of a packed type's operands, or once with unpacked ones, and packs the results.
template <typename Operation, typename Operand, typename... More>
Operand by_element(ValueType type, const Operation& operation, Operand first, More... more) {
    if constexpr (width_of<Operand> == 32) {
        if (const TypeInfo& packed = info(type); packed.elements > 1) {
            const unsigned bits = packed.element_bits();
            const bool is_signed = packed.kind == ValueKind::signed_integer;
            std::vector<Operand> results;
            for (unsigned start = 0; start < packed.bits; start += bits) {
                results.push_back(
                    operation(extract(first, start, bits, is_signed), extract(more, start, bits, is_signed)...));
            }
            return pack(results, bits);
        }
    }
    return operation(first, more...);
}

}  // namespace assay::op
