#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace assay {

__extension__ using uint128 = unsigned __int128;
__extension__ using int128 = __int128;

/// The lowest `count` bits set, for a count from 0 to 64.
constexpr uint64_t low_bits(unsigned count) {
    return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

/// `count` bits of `value`, from bit `first` up.
template <typename Word>
constexpr Word bit_field(Word value, unsigned first, unsigned count) {
    return (value >> first) & static_cast<Word>(low_bits(count));
}

/// Reads the lowest `count` bits as a two's complement number.
constexpr int64_t sign_extend(uint64_t value, unsigned count) {
    return static_cast<int64_t>(value << (64 - count)) >> (64 - count);
}

constexpr uint64_t divide_up(uint64_t value, uint64_t divisor) {
    return value / divisor + (value % divisor == 0 ? 0 : 1);
}

constexpr uint64_t round_up(uint64_t value, uint64_t multiple) {
    return divide_up(value, multiple) * multiple;
}

/// Reads a value from memory of any alignment.
template <typename Value>
Value load(const void* place) {
    Value value;
    std::memcpy(&value, place, sizeof value);
    return value;
}

template <typename Value>
void store(void* place, Value value) {
    std::memcpy(place, &value, sizeof value);
}

/// Calls `body` with a zero of the unsigned type that is `bytes` wide: 1, 2, 4 or 8.
template <typename Body>
auto with_word_type(size_t bytes, const Body& body) {
    switch (bytes) {
        case 1: return body(uint8_t{});
        case 2: return body(uint16_t{});
        case 4: return body(uint32_t{});
        default: return body(uint64_t{});
    }
}

}  // namespace assay
