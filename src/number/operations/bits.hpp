#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <functional>

#include "number/operations/integers.hpp"

namespace assay::op {

// Unlike C++'s shifts, these take any amount.
template <typename Bits>
Bits shifted_left(Bits x, uint32_t amount) {
    return amount < width_of<Bits> ? x << Bits{amount % width_of<Bits>} : 0;
}

/// Fills with ones if `x` has the bit `sign`.
template <typename Bits>
Bits shifted_right(Bits x, uint32_t amount, Bits sign = 0) {
    const Bits fill = (x & sign) != 0 ? ~Bits{0} : 0;
    return (amount < width_of<Bits> ? (x ^ fill) >> Bits{amount % width_of<Bits>} : 0) ^ fill;
}

template <typename Bits>
Bits ones(uint32_t count) {
    return ~shifted_left(~Bits{0}, count);
}

enum class Logic : uint8_t { both, either, just_one };

template <typename Operand>
Operand combine(Logic logic, Operand a, Operand b) {
    using Bits = BitsOf<Operand>;
    if (logic == Logic::both) {
        return each(std::bit_and<Bits>(), a, b);
    }
    return logic == Logic::either ? each(std::bit_or<Bits>(), a, b) : each(std::bit_xor<Bits>(), a, b);
}

template <typename Operand>
Operand invert(Operand a) {
    return each(std::bit_not<BitsOf<Operand>>(), a);
}

/// 1 or 0.
template <typename Operand>
WordLike<Operand> is_zero(Operand a) {
    return each([](BitsOf<Operand> x) { return x == 0; }, a);
}

template <typename Operand>
WordLike<Operand> is_not_zero(Operand a) {
    return each([](BitsOf<Operand> x) { return x != 0; }, a);
}

/// Bit (4a + 2b + c) of the table is the result for bits a, b and c.
template <typename Operand>
Operand look_up(uint8_t table, Operand a, Operand b, Operand c) {
    using Bits = BitsOf<Operand>;
    std::array<Bits, 8> rows{};
    for (size_t row = 0; row < rows.size(); ++row) {
        rows[row] = bit_field(table, row, 1) != 0 ? ~Bits{0} : 0;
    }
    const auto compute = [rows](Bits x, Bits y, Bits z) {
        const auto pick = [](Bits selector, Bits if_set, Bits if_clear) {
            return (selector & if_set) | (~selector & if_clear);
        };
        return pick(x, pick(y, pick(z, rows[7], rows[6]), pick(z, rows[5], rows[4])),
                    pick(y, pick(z, rows[3], rows[2]), pick(z, rows[1], rows[0])));
    };
    return each(compute, a, b, c);
}

template <typename Operand>
Operand shift_left(Operand a, WordLike<Operand> amount) {
    return each([](BitsOf<Operand> x, uint32_t count) { return shifted_left(x, count); }, a, amount);
}

template <typename Operand>
Operand shift_right(IntegerFormat format, Operand a, WordLike<Operand> amount) {
    using Bits = BitsOf<Operand>;
    return each([sign = format.extended_sign<Bits>()](Bits x, uint32_t count) { return shifted_right(x, count, sign); },
                a, amount);
}

/// A count of bits from 0 to 32: modulo 32 if it `wraps`, and else at most 32.
template <typename Operand>
Operand limit_count(bool wraps, Operand count) {
    return each([kept = wraps ? 31 : UINT32_MAX](uint32_t x) { return std::min(x & kept, 32U); }, count);
}

/// Shifts the two words as one by up to 32. Gives the high word of a shift to the left, and else the low one.
template <typename Operand>
Operand funnel_shift(bool is_left, Operand low, Operand high, Operand amount) {
    const auto shift = [is_left](uint32_t x, uint32_t y, uint32_t count) {
        const uint32_t rightward = is_left ? 32 - count : count;
        return shifted_right(x, rightward) | shifted_left(y, 32 - rightward);
    };
    return each(shift, low, high, amount);
}

template <typename Operand>
WordLike<Operand> count_ones(Operand a) {
    return each([](BitsOf<Operand> x) { return std::popcount(x); }, a);
}

template <typename Operand>
WordLike<Operand> count_leading_zeros(Operand a) {
    return each([](BitsOf<Operand> x) { return std::countl_zero(x); }, a);
}

/// The place of the highest bit that is no copy of the sign, counted from the bottom or the top; all ones for none.
template <typename Operand>
WordLike<Operand> find_highest_bit(IntegerFormat format, bool counts_from_top, Operand a) {
    using Bits = BitsOf<Operand>;
    const auto find = [sign = format.extended_sign<Bits>(), mirror = counts_from_top ? 0 : width_of<Bits> - 1](Bits x) {
        const uint32_t zeros = std::countl_zero((x & sign) != 0 ? ~x : x);
        return zeros == width_of<Bits> ? UINT32_MAX : zeros ^ mirror;
    };
    return each(find, a);
}

/// The place of set bit number `offset` from place `base`, up or for a negative one down; all ones for none.
template <typename Operand>
Operand find_nth_bit(Operand mask, Operand base, Operand offset) {
    const auto find = [](uint32_t bits, uint32_t start, uint32_t number) -> uint32_t {
        const bool goes_down = static_cast<int32_t>(number) < 0;
        uint32_t wanted = goes_down ? 0 - number : number;
        if (static_cast<int32_t>(wanted) < 0) {
            return 0;  // NVIDIA's code overflows on the most negative offset.
        }
        if (wanted == 0) {
            return (shifted_right(bits, start) & 1) != 0 ? start : UINT32_MAX;
        }
        for (uint32_t place = start; place < 32; place += goes_down ? -1 : 1) {
            if (bit_field(bits, place, 1) != 0 && --wanted == 0) {
                return place;
            }
        }
        return UINT32_MAX;
    };
    return each(find, mask, base, offset);
}

template <typename Operand>
Operand reverse_bits(Operand a) {
    using Bits = BitsOf<Operand>;
    const auto reverse = [](Bits x) {
        // Swaps halves, then quarters within halves, and so on.
        Bits low_parts = ~Bits{0};
#pragma GCC unroll 6
        for (unsigned size = width_of<Bits> / 2; size > 0; size /= 2) {
            low_parts ^= low_parts << size;
            x = (x >> size & low_parts) | (x << size & ~low_parts);
        }
        return x;
    };
    return each(reverse, a);
}

template <typename Operand>
Operand extract_field(IntegerFormat format, Operand a, WordLike<Operand> position, WordLike<Operand> length) {
    using Bits = BitsOf<Operand>;
    const auto take = [sign = format.extended_sign<Bits>()](Bits x, uint32_t first, uint32_t count) {
        const Bits field = shifted_right(x, first, sign) & ones<Bits>(count);
        const Bits field_sign = sign == 0 ? 0 : shifted_left(Bits{1}, count - 1);
        return (field ^ field_sign) - field_sign;
    };
    return each(take, a, position, length);
}

template <typename Operand>
Operand insert_field(Operand field, Operand rest, WordLike<Operand> position, WordLike<Operand> length) {
    using Bits = BitsOf<Operand>;
    const auto insert = [](Bits x, Bits others, uint32_t first, uint32_t count) {
        const Bits place = shifted_left(ones<Bits>(count), first);
        return (shifted_left(x, first) & place) | (others & ~place);
    };
    return each(insert, field, rest, position, length);
}

template <typename Operand>
Operand field_mask(Operand position, Operand length) {
    return each([](uint32_t first, uint32_t count) { return shifted_left(ones<uint32_t>(count), first); }, position,
                length);
}

/// Each nibble of the selector picks one of the eight bytes; its top bit asks for that byte's sign instead.
template <typename Operand>
Operand permute_bytes(Operand low, Operand high, Operand selector) {
    const auto pick = [](uint32_t a, uint32_t b, uint32_t nibbles) {
        uint32_t result = 0;
#pragma GCC unroll 4
        for (unsigned place = 0; place < 4; ++place) {
            const uint32_t nibble = bit_field(nibbles, 4 * place, 4);
            const uint32_t byte = bit_field((nibble & 4) != 0 ? b : a, 8 * (nibble % 4), 8);
            result |= (nibble >= 8 ? (byte >> 7) * 0xff : byte) << 8 * place;
        }
        return result;
    };
    return each(pick, low, high, selector);
}

/// By the low two bits of the index.
template <typename Operand>
Operand one_of_four(std::array<uint32_t, 4> choices, Operand index) {
    return each([choices](uint32_t x) { return choices[x % 4]; }, index);
}

}  // namespace assay::op
