#pragma once

// The raw material of random sweeps. Recordings store a seed instead of inputs, so nothing here can change.

#include <cstdint>
#include <vector>

#include "assay/value_type.hpp"

namespace assay {

/// Makes a value from uniform bits and the row's previous input.
struct Pattern {
    uint64_t from_random = 0;
    uint64_t from_previous = 0;
    uint64_t flipped = 0;

    [[nodiscard]] uint64_t apply(uint64_t random, uint64_t previous) const {
        return (random & from_random) ^ (previous & from_previous) ^ flipped;
    }
};

/// Neighbouring rows draw from one mood, such as tiny or sparse values, so that a whole matrix tile can have it.
inline constexpr unsigned mood_bits = 4;
inline constexpr unsigned patterns_per_mood_bits = 7;
inline constexpr unsigned rows_per_mood_bits = 7;

/// The patterns of each mood in turn.
const std::vector<Pattern>& patterns_of(ValueType type);

/// The finaliser of MurmurHash3: three xor-shifts around two multiplications.
inline constexpr uint32_t mix_multipliers[] = {0x85ebca6b, 0xc2b2ae35};
inline constexpr unsigned mix_shifts[] = {16, 13, 16};

constexpr uint32_t mix(uint32_t x) {
    x = (x ^ x >> mix_shifts[0]) * mix_multipliers[0];
    x = (x ^ x >> mix_shifts[1]) * mix_multipliers[1];
    return x ^ x >> mix_shifts[2];
}

/// 2^32 divided by the golden ratio: its multiples spread evenly.
inline constexpr uint32_t golden_step = 0x9e3779b9;

}  // namespace assay
