#pragma once

// What an atomic does to a value in memory.

#include <algorithm>

#include "number/operations/float_steps.hpp"
#include "number/operations/integers.hpp"

namespace assay::op {

/// What becomes of the old value, given the operands b and c.
enum class Update : uint8_t {
    add,
    subtract,
    subtract_from,       ///< b - old
    subtract_to_zero,    ///< Never below 0.
    subtract_if_enough,  ///< old - b, or old if that is less than b.
    subtract_or_add,     ///< old - b, or old + c if old is less than b.
    keep_common_bits,
    set_bits,
    flip_bits,
    replace_bits,  ///< Clears those of b, and sets those of c.
    count_up,      ///< From b, or above it, back to 0.
    count_down,    ///< From 0, or above b, back to b.
    least,
    greatest,
    replace,
    replace_if_equal,  ///< With c, if old is b.
};

/// The operands are zero-extended, and the caller cuts the result.
inline uint64_t updated_integer(Update update, IntegerFormat format, uint64_t old, uint64_t b, uint64_t c) {
    const uint64_t sign = format.most_negative();
    switch (update) {
        case Update::add: return old + b;
        case Update::subtract: return old - b;
        case Update::subtract_from: return b - old;
        case Update::subtract_to_zero: return old < b ? 0 : old - b;
        case Update::subtract_if_enough: return old < b ? old : old - b;
        case Update::subtract_or_add: return old < b ? old + c : old - b;
        case Update::keep_common_bits: return old & b;
        case Update::set_bits: return old | b;
        case Update::flip_bits: return old ^ b;
        case Update::replace_bits: return (old & ~b) | c;
        case Update::count_up: return old >= b ? 0 : old + 1;
        case Update::count_down: return old == 0 || old > b ? b : old - 1;
        case Update::least: return std::min(old ^ sign, b ^ sign) ^ sign;
        case Update::greatest: return std::max(old ^ sign, b ^ sign) ^ sign;
        case Update::replace: return b;
        case Update::replace_if_equal: break;
    }
    return old == b ? c : old;
}

// NVIDIA's global memory has a float adder of its own. For other memory, the ordinary one is used in a loop.

/// Memory's adder flushes subnormals.
inline uint32_t memory_sum_f32(bool by_memorys_adder, uint32_t old, uint32_t b) {
    const auto pass = [&](uint32_t x) { return by_memorys_adder ? f32_masks.flushed(x) : x; };
    return f32_masks.canonical(pass(as_bits(as_float(pass(old)) + as_float(pass(b)))));
}

/// Memory's adder passes a NaN on as it is, even a signalling one.
inline uint64_t memory_sum_f64(bool by_memorys_adder, uint64_t old, uint64_t b) {
    if (by_memorys_adder && (f64_format.is_nan(old) || f64_format.is_nan(b))) {
        return f64_format.is_nan(b) ? b : old;
    }
    return with_f64_nan(as_float(old) + as_float(b), old, b);
}

/// A sum or an extreme, the same in all memory.
template <const FloatFormat& format>
uint32_t updated_half(Update update, uint32_t old, uint32_t b) {
    constexpr FloatMasks<uint32_t> masks(format);
    if (update == Update::add) {
        // An f32 has over twice the bits of either format, so rounding the sum twice changes nothing.
        return narrow(format, Rounding::nearest_even,
                      as_bits(as_float(widen(format, old)) + as_float(widen(format, b))));
    }
    if (masks.is_nan(old) || masks.is_nan(b)) {
        return masks.canonical(masks.is_nan(old) ? b : old);
    }
    const bool old_is_less = masks.order(old) == masks.order(b) ? old > b : masks.order(old) < masks.order(b);
    return old_is_less == (update == Update::greatest) ? b : old;
}

}  // namespace assay::op
