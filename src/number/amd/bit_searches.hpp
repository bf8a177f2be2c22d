#pragma once

#include <bit>

#include "support/bits.hpp"

namespace assay::amd {

// What the scalar and the vector unit share. A value has `bits` bits, and a count is all ones where there is nothing to
// find.

constexpr uint64_t reversed(uint64_t value, unsigned bits) {
    uint64_t result = 0;
    for (unsigned bit = 0; bit < bits; ++bit) {
        result = 2 * result + (value >> bit & 1);
    }
    return result;
}

constexpr uint32_t leading_zeros(uint64_t value, unsigned bits) {
    return value == 0 ? ~0U : bits - std::bit_width(value);
}

constexpr uint32_t trailing_zeros(uint64_t value) {
    return value == 0 ? ~0U : std::countr_zero(value);
}

constexpr uint32_t leading_signs(uint64_t value, unsigned bits) {
    return leading_zeros(sign_extend(value, bits) < 0 ? ~value & low_bits(bits) : value, bits);
}

}  // namespace assay::amd
