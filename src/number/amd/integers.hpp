#pragma once

#include <algorithm>
#include <limits>
#include <type_traits>

#include "number/amd/lane.hpp"

namespace assay::amd {

/// It wraps, or with clamp saturates.
template <typename Integer>
inline uint32_t fitted(int64_t value, Setting setting) {
    using Limits = std::numeric_limits<Integer>;
    return static_cast<uint32_t>(setting.clamps ? std::clamp<int64_t>(value, Limits::min(), Limits::max()) : value);
}

/// The low `bits` of a word, with the sign that `Integer` has.
template <typename Integer>
inline int64_t low_part(uint32_t word, unsigned bits = 8 * sizeof(Integer)) {
    return std::is_signed_v<Integer> ? sign_extend(word, bits) : static_cast<int64_t>(bit_field(word, 0, bits));
}

inline uint32_t permuted_bytes(Narrow x) {
    const uint64_t bytes = uint64_t{x.a} << 32 | x.b;
    uint32_t result = 0;
    for (unsigned first = 0; first < 32; first += 8) {
        // 8 to 11 spread the sign of a half, 12 gives zeros, and the rest ones.
        const uint32_t choice = bit_field(x.c, first, 8);
        const bool is_filled = choice < 12 ? bit_field(bytes, 16 * (choice % 4) + 15, 1) != 0 : choice > 12;
        result |= (choice < 8 ? bit_field(bytes, 8 * choice, 8) : (is_filled ? 0xff : 0)) << first;
    }
    return result;
}

/// Over the fields of two words. A masked sum leaves out those where `b` has 0.
inline int64_t absolute_differences(uint64_t a, uint64_t b, unsigned bits, bool is_masked = false) {
    int64_t sum = 0;
    for (unsigned first = 0; first < 32; first += bits) {
        const auto reference = static_cast<int64_t>(bit_field(b, first, bits));
        sum += is_masked && reference == 0 ? 0 : std::abs(static_cast<int64_t>(bit_field(a, first, bits)) - reference);
    }
    return sum;
}

}  // namespace assay::amd
