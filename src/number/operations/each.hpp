#pragma once

// An operation is a pure function of a format, a mode and bits, such as fma(format, mode, a, b, c). Its operands are
// uint32_t, which holds narrower values zero-extended, or uint64_t. It reaches them only through `each`, so the very
// same code also takes a model's arrays of lanes, and then builds one loop for each call of `each`.

#include <concepts>
#include <span>
#include <type_traits>

#include "number/host_rounding.hpp"

namespace assay::op {

/// A kind of operand other than plain bits specialises this, and overloads the four functions below.
template <typename Operand>
struct OperandTraits {
    using Bits = Operand;
    template <typename OtherBits>
    using With = OtherBits;
};

template <typename Operand>
using BitsOf = typename OperandTraits<Operand>::Bits;

/// The operands of the same kind with 32 and with 64 bits.
template <typename Operand>
using WordLike = typename OperandTraits<Operand>::template With<uint32_t>;
template <typename Operand>
using WideLike = typename OperandTraits<Operand>::template With<uint64_t>;

template <typename Operand>
inline constexpr unsigned width_of = 8 * sizeof(BitsOf<Operand>);

template <typename Function, typename... Bits>
using ResultBits =
    std::conditional_t<sizeof(std::invoke_result_t<Function, Bits...>) == sizeof(uint64_t), uint64_t, uint32_t>;

/// The function must be safe for any bits. Without branches or calls, a loop over it is vectorised.
template <typename Function, std::unsigned_integral... Bits>
auto each(Function function, Bits... operands) {
    return static_cast<ResultBits<Function, Bits...>>(function(operands...));
}

/// The same, with the host's floating-point arithmetic rounding as given.
template <typename Function, std::unsigned_integral... Bits>
auto each_rounded(Rounding rounding, Function function, Bits... operands) {
    if (rounding == Rounding::nearest_even) {
        return each(function, operands...);
    }
    // Passing through volatile keeps the arithmetic between the two changes of mode.
    const auto pinned = [](auto bits) {
        const volatile auto held = bits;
        return held;
    };
    const HostRounding scope(rounding);
    return pinned(each(function, pinned(operands)...));
}

/// For a function that takes a span of operands and fills one of results.
template <typename Function>
uint32_t each_span(Function function, uint32_t operand) {
    uint32_t result = 0;
    function(std::span<const uint32_t>(&operand, 1), std::span(&result, 1));
    return result;
}

/// A 32-bit constant, as the same kind of operand as the first argument.
template <std::unsigned_integral Bits>
uint32_t word_like(Bits /*other*/, uint32_t bits) {
    return bits;
}

}  // namespace assay::op
