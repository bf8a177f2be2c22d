#pragma once

// Operands come extended to their whole width by their signedness, and the caller cuts a result to its format.

#include <algorithm>
#include <type_traits>

#include "number/lane_float.hpp"
#include "number/operations/fields.hpp"

namespace assay::op {

struct IntegerFormat {
    unsigned bits = 32;
    bool is_signed = false;

    static IntegerFormat of(ValueType type) { return {info(type).bits, info(type).kind == ValueKind::signed_integer}; }

    /// As a magnitude.
    [[nodiscard]] uint64_t most_negative() const { return is_signed ? uint64_t{1} << (bits - 1) : 0; }
    [[nodiscard]] uint64_t most_positive() const { return low_bits(is_signed ? bits - 1 : bits); }

    /// The bit that holds the sign once a value is extended, or 0.
    template <typename Bits>
    [[nodiscard]] Bits extended_sign() const {
        return is_signed ? Bits{1} << (width_of<Bits> - 1) : 0;
    }
};

enum class Extreme : uint8_t { least, greatest };
enum class Sum : uint8_t { add, subtract };

template <typename Operand>
Operand negate(Operand a) {
    return each([](BitsOf<Operand> x) { return 0 - x; }, a);
}

template <typename Operand>
Operand magnitude(Operand a) {
    return each([](BitsOf<Operand> x) { return x >> (width_of<Operand> - 1) != 0 ? 0 - x : x; }, a);
}

template <typename Bits>
Bits complement_for(Sum sum) {
    return sum == Sum::subtract ? ~Bits{0} : 0;
}

/// A subtraction adds the complement, so its carry is 1 where there is no borrow.
template <typename Operand>
Operand sum_with_carry(Sum sum, Operand a, Operand b, WordLike<Operand> carry) {
    using Bits = BitsOf<Operand>;
    return each([flipped = complement_for<Bits>(sum)](Bits x, Bits y, uint32_t c) { return x + (y ^ flipped) + c; }, a,
                b, carry);
}

/// The carry of a sum that takes none in.
inline uint32_t no_carry(Sum sum) {
    return sum == Sum::subtract ? 1 : 0;
}

/// `total` is the sum of the two.
template <typename Operand>
WordLike<Operand> carry_out(Sum sum, Operand a, Operand b, Operand total) {
    using Bits = BitsOf<Operand>;
    const auto carry = [flipped = complement_for<Bits>(sum)](Bits x, Bits y, Bits z) {
        return static_cast<uint32_t>(((x & (y ^ flipped)) | ((x | (y ^ flipped)) & ~z)) >> (width_of<Bits> - 1));
    };
    return each(carry, a, b, total);
}

/// Of signed numbers that fill the operands.
template <typename Operand>
Operand saturating_sum(Sum sum, Operand a, Operand b) {
    using Bits = BitsOf<Operand>;
    const auto saturate = [flipped = complement_for<Bits>(sum)](Bits x, Bits y) {
        constexpr Bits top_bit = Bits{1} << (width_of<Bits> - 1);
        const Bits wrapped = x + (y ^ flipped) - flipped;
        const bool overflows = (~(x ^ y ^ flipped) & (x ^ wrapped)) >= top_bit;
        return overflows ? top_bit - 1 + (x >> (width_of<Bits> - 1)) : wrapped;
    };
    return each(saturate, a, b);
}

/// The product without its lowest `dropped_bits`.
template <typename Operand>
Operand multiply(IntegerFormat format, unsigned dropped_bits, Operand a, Operand b) {
    using Bits = BitsOf<Operand>;
    if (dropped_bits == 0 || format.bits == 16) {
        return each([dropped_bits](Bits x, Bits y) { return x * y >> dropped_bits; }, a, b);
    }
    using Long = std::conditional_t<width_of<Bits> == 64, uint128, uint64_t>;
    const auto upper = [dropped_bits, sign = Long{format.extended_sign<Bits>()}](Bits x, Bits y) {
        return static_cast<Bits>(((x ^ sign) - sign) * ((y ^ sign) - sign) >> dropped_bits);
    };
    return each(upper, a, b);
}

enum class Division : uint8_t { quotient, remainder };

/// Toward zero. Division by zero sets every bit.
template <typename Operand>
Operand divide(IntegerFormat format, Division wanted, Operand a, Operand b) {
    using Bits = BitsOf<Operand>;
    const auto compute = [sign = format.extended_sign<Bits>(),
                          wants_rest = wanted == Division::remainder ? ~Bits{0} : 0](Bits x, Bits y) {
        const Bits x_negative = (x & sign) != 0 ? ~Bits{0} : 0;
        const Bits y_negative = (y & sign) != 0 ? ~Bits{0} : 0;
        const Bits dividend = (x ^ x_negative) - x_negative;
        const Bits divisor = std::max<Bits>((y ^ y_negative) - y_negative, 1);
        const Bits quotient = (dividend / divisor ^ x_negative ^ y_negative) - (x_negative ^ y_negative);
        return y == 0 ? ~Bits{0} : ((x - quotient * y) & wants_rest) | (quotient & ~wants_rest);
    };
    return each(compute, a, b);
}

/// With `clamps_at_zero`, a negative result becomes 0.
template <typename Operand>
Operand extreme(IntegerFormat format, Extreme which, bool clamps_at_zero, Operand a, Operand b) {
    using Bits = BitsOf<Operand>;
    const Bits sign = format.extended_sign<Bits>();
    const auto choose = [order = which == Extreme::greatest ? ~sign : sign, dropped_sign = clamps_at_zero ? sign : 0](
                            Bits x, Bits y) {
        const Bits chosen = std::min(x ^ order, y ^ order) ^ order;
        return (chosen & dropped_sign) != 0 ? 0 : chosen;
    };
    return each(choose, a, b);
}

/// c + |a - b|.
template <typename Operand>
Operand add_distance(IntegerFormat format, Operand a, Operand b, Operand c) {
    using Bits = BitsOf<Operand>;
    return each([sign = format.extended_sign<Bits>()](Bits x, Bits y,
                                                      Bits z) { return z + ((x ^ sign) < (y ^ sign) ? y - x : x - y); },
                a, b, c);
}

/// c plus the products of all of a's elements with as many of b's, from element `first_of_b` on.
template <typename Operand>
Operand dot_product(IntegerFormat of_a, IntegerFormat of_b, unsigned first_of_b, Operand a, Operand b, Operand c) {
    for (unsigned term = 0; term < 32 / of_a.bits; ++term) {
        const Operand x = extract(a, term * of_a.bits, of_a.bits, of_a.is_signed);
        const Operand y = extract(b, (first_of_b + term) * of_b.bits, of_b.bits, of_b.is_signed);
        c = each([](uint32_t left, uint32_t right, uint32_t rest) { return left * right + rest; }, x, y, c);
    }
    return c;
}

/// The nearest value of `to`.
template <typename Operand>
Operand saturate(bool is_signed, IntegerFormat to, Operand a) {
    using Bits = BitsOf<Operand>;
    const auto clamp = [signs = is_signed ? ~Bits{0} : 0, lowest = static_cast<Bits>(to.most_negative()),
                        highest = static_cast<Bits>(to.most_positive())](Bits x) {
        return (sign_mask(x) & signs) != 0 ? 0 - std::min<Bits>(0 - x, lowest) : std::min(x, highest);
    };
    return each(clamp, a);
}

}  // namespace assay::op
