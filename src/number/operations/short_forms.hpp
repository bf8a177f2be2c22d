#pragma once

// The same results as the general operations, in fewer instructions for the usual cases.

#include <functional>
#include <optional>

#include "number/operations/bits.hpp"
#include "number/operations/comparisons.hpp"

namespace assay::op {

/// What is done to a float's sign before it is used.
struct SignModifiers {
    bool clears = false;
    bool flips = false;
};

namespace short_detail {

/// Nothing unless just one of the possible relations is accepted, or just one is not.
template <typename Operand, typename ValueOfA, typename ValueOfB>
std::optional<Operand> lone_test(Relations accepted, Relations possible, Operand a, ValueOfA of_a, Operand b,
                                 ValueOfB of_b) {
    const auto test = [&](auto holds, uint32_t negation) {
        return each([=](uint32_t x, uint32_t y) { return (holds(of_a(x), of_b(y)) ? 1U : 0U) ^ negation; }, a, b);
    };
    for (const uint32_t negation : {0, 1}) {
        switch ((negation == 0 ? accepted : ~accepted) & possible) {
            case relation::less: return test(std::less(), negation);
            case relation::equal: return test(std::equal_to(), negation);
            case relation::greater: return test(std::greater(), negation);
            default: break;
        }
    }
    return std::nullopt;
}

}  // namespace short_detail

/// As `compare` of whole words.
template <typename Operand>
Operand compare_words(bool is_signed, Relations accepted, Operand a, Operand b) {
    const auto value_of = [bias = is_signed ? 0 : uint32_t{1} << 31](uint32_t x) {
        return static_cast<int32_t>(x ^ bias);
    };
    const std::optional<Operand> holds = short_detail::lone_test(
        accepted, relation::less | relation::equal | relation::greater, a, value_of, b, value_of);
    return holds ? *holds : compare(IntegerFormat{32, is_signed}, accepted, a, b);
}

/// As `compare` of two f32 that are not flushed. Nothing unless one test of the host's does it.
template <typename Operand>
std::optional<Operand> compare_f32_at_once(Relations accepted, SignModifiers of_a, Operand a, SignModifiers of_b,
                                           Operand b) {
    const auto value_with = [](SignModifiers change) {
        return [cleared = change.clears ? f32_masks.sign : 0, flipped = change.flips ? f32_masks.sign : 0](uint32_t x) {
            return as_float((x & ~cleared) ^ flipped);
        };
    };
    constexpr Relations all = relation::less | relation::equal | relation::greater | relation::unordered;
    return short_detail::lone_test(accepted, all, a, value_with(of_a), b, value_with(of_b));
}

/// As `look_up`.
template <typename Operand>
Operand logic_of_three(uint8_t table, Operand a, Operand b, Operand c) {
    constexpr uint8_t of_a = 0xf0;  // The tables that give just that operand.
    constexpr uint8_t of_b = 0xcc;
    switch (table) {
        case of_a& of_b: return combine(Logic::both, a, b);
        case of_a | of_b: return combine(Logic::either, a, b);
        case of_a ^ of_b: return combine(Logic::just_one, a, b);
        case UINT8_MAX ^ of_a: return invert(a);
        case UINT8_MAX ^ of_b: return invert(b);
        default: return look_up(table, a, b, c);
    }
}

}  // namespace assay::op
