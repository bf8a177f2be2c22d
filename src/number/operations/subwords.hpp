#pragma once

// Arithmetic on the bytes and halves of words, as for video. Hopper has no unit for it, so NVIDIA's compiler uses
// ordinary integer instructions. Those depart from the manual in the ways marked below, and these operations follow
// them.

#include <algorithm>
#include <functional>

#include "number/operations/integers.hpp"
#include "number/relation.hpp"

namespace assay::op {

/// Some bytes of a word, as a number.
struct Subword {
    unsigned first = 0;
    unsigned bits = 32;
    bool is_signed = false;
};

struct SubwordMode {
    enum class Kind : uint8_t { add, subtract, distance, average, least, greatest, compare, shift_left, shift_right };

    Kind kind = Kind::add;
    Relations accepted = 0;    ///< By a comparison.
    bool wraps_count = false;  ///< Of a shift.
    bool saturates = false;
};

/// The number in 64 bits, as the operations below take it.
template <typename Operand>
WideLike<Operand> subword_of(Subword part, Operand word) {
    const auto extend = [first = part.first, kept = low_bits(part.bits),
                         sign = part.is_signed ? uint64_t{1} << (part.bits - 1) : 0](uint32_t x) {
        return ((x >> first & kept) ^ sign) - sign;
    };
    return each(extend, word);
}

template <typename Number>
WordLike<Number> merge_subword(Subword part, WordLike<Number> word, Number value) {
    const auto insert = [first = part.first, place = static_cast<uint32_t>(low_bits(part.bits) << part.first)](
                            uint32_t rest, uint64_t x) {
        return (rest & ~place) | (static_cast<uint32_t>(x) << first & place);
    };
    return each(insert, word, value);
}

namespace subword_detail {

template <typename Number, typename Function>
Number on_numbers(Function function, Number a, Number b) {
    return each(
        [function](uint64_t x, uint64_t y) {
            return static_cast<uint64_t>(function(static_cast<int64_t>(x), static_cast<int64_t>(y)));
        },
        a, b);
}

template <typename Number>
Number exact_result(SubwordMode mode, Number a, Number b) {
    using Kind = SubwordMode::Kind;
    switch (mode.kind) {
        case Kind::add: return each(std::plus<uint64_t>(), a, b);
        case Kind::subtract: return on_numbers(std::minus(), a, b);
        case Kind::distance: return on_numbers([](int64_t x, int64_t y) { return std::abs(x - y); }, a, b);
        case Kind::average:
            return on_numbers([](int64_t x, int64_t y) { return (x + y + (x + y >= 0 ? 1 : 0)) >> 1; }, a, b);
        case Kind::least:
        case Kind::greatest: {
            const int64_t order = mode.kind == Kind::greatest ? -1 : 0;
            return on_numbers([order](int64_t x, int64_t y) { return std::min(x ^ order, y ^ order) ^ order; }, a, b);
        }
        case Kind::compare:
            return on_numbers(
                [accepted = mode.accepted](int64_t x, int64_t y) { return (relation_of(x, y) & accepted) != 0; }, a, b);
        default: break;
    }
    const auto shift = [kept = int64_t{mode.wraps_count ? 31 : -1}, is_left = mode.kind == Kind::shift_left](
                           int64_t x, int64_t y) {
        const int64_t amount = std::min<int64_t>(y & kept, 32);
        return is_left ? x << amount : x >> amount;
    };
    return on_numbers(shift, a, b);
}

template <typename Number>
Number clamp_to(IntegerFormat format, Number a) {
    const auto highest = static_cast<int64_t>(format.most_positive());
    const int64_t lowest = format.is_signed ? -highest - 1 : 0;
    return each([=](uint64_t x) { return static_cast<uint64_t>(std::clamp(static_cast<int64_t>(x), lowest, highest)); },
                a);
}

template <typename Number>
Number as_signed_word(Number a) {
    return subword_of({.is_signed = true}, resize<uint32_t>(a));
}

}  // namespace subword_detail

/// One of several elements that are worked on side by side.
template <typename Number>
Number packed_result(SubwordMode mode, IntegerFormat result, Number a, Number b) {
    const Number exact = subword_detail::exact_result(mode, a, b);
    return mode.saturates ? subword_detail::clamp_to(result, exact) : exact;
}

template <typename Number>
WordLike<Number> accumulate(WordLike<Number> sum, Number value) {
    return each([](uint32_t rest, uint64_t x) { return rest + static_cast<uint32_t>(x); }, sum, value);
}

/// An element that is worked on alone.
template <typename Number>
Number single_result(SubwordMode mode, IntegerFormat result, Number a, Number b) {
    using namespace subword_detail;
    const Number exact = exact_result(mode, a, b);
    if (!mode.saturates) {
        return exact;
    }
    if (mode.kind == SubwordMode::Kind::shift_left || mode.kind == SubwordMode::Kind::shift_right) {
        // Departure: the limits are a word's, whatever the result's size.
        const Number kept = each([](uint64_t x) { return static_cast<uint64_t>(sign_extend(x, 34)); }, exact);
        return as_signed_word(clamp_to({32, result.is_signed}, kept));
    }
    if (result.bits == 32) {
        // Departure: an unsigned word has no upper limit.
        return result.is_signed ? clamp_to(result, exact) : each([](uint64_t x) { return x & ~sign_mask(x); }, exact);
    }
    // Departure: a negative value goes to the upper limit too.
    return each([highest = result.most_positive()](uint64_t x) { return std::min(x, highest); }, exact);
}

/// Puts a single result into part of a word. Departure: the high half takes the value's high half, not its low one.
template <typename Number>
WordLike<Number> merge_single_result(Subword part, WordLike<Number> word, Number value) {
    const bool is_high_half = part.bits == 16 && part.first == 16;
    return merge_subword(part, word, is_high_half ? each([](uint64_t x) { return x >> 16; }, value) : value);
}

/// Takes the result of `first` on to a sum or an extreme with c.
/// Departure: a sum is first cut to a signed word, and an unsigned comparison takes a negative value for a huge one.
template <typename Number>
WordLike<Number> second_operation(SubwordMode::Kind first, SubwordMode::Kind second, bool is_signed, Number value,
                                  WordLike<Number> c) {
    using Kind = SubwordMode::Kind;
    value = first == Kind::add || first == Kind::subtract ? subword_detail::as_signed_word(value) : value;
    Number other = subword_of({.is_signed = is_signed}, c);
    if (!is_signed && second != Kind::add) {
        const auto to_signed_order = [](uint64_t x) { return x ^ (uint64_t{1} << 63); };
        value = each(to_signed_order, value);
        other = each(to_signed_order, other);
    }
    return resize<uint32_t>(subword_detail::exact_result({second}, value, other));
}

struct SubwordProductMode {
    bool has_signed_factor = false;
    bool negates_product = false;
    bool negates_addend = false;
    bool adds_one = false;
    unsigned dropped_bits = 0;
    bool saturates = false;
};

/// a x b + c. Departure: whole words are signed whatever their types.
template <typename Number>
WordLike<Number> subword_multiply_add(SubwordProductMode mode, Number a, Number b, WordLike<Number> c) {
    using namespace subword_detail;
    const bool negates = mode.negates_product || mode.negates_addend;
    const bool is_signed = mode.has_signed_factor || negates;
    const auto compute = [product_sign = uint64_t{0} - mode.negates_product,
                          addend_sign = uint64_t{0} - mode.negates_addend,
                          plus_one = uint64_t{negates || mode.adds_one}, shift = mode.dropped_bits,
                          may_be_negative = uint64_t{0} - is_signed](uint64_t x, uint64_t y, uint64_t z) {
        const uint64_t total = (x * y ^ product_sign) + (z ^ addend_sign) + plus_one;
        const uint64_t fill = sign_mask(total) & may_be_negative;
        return ((total ^ fill) >> shift) ^ fill;
    };
    const Number total = each(compute, as_signed_word(a), as_signed_word(b), subword_of({.is_signed = true}, c));
    return resize<uint32_t>(mode.saturates ? clamp_to({32, is_signed}, total) : total);
}

}  // namespace assay::op
