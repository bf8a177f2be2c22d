#pragma once

#include "support/bits.hpp"

namespace assay::sass {

inline constexpr unsigned hopper_architecture = 90;

/// Some bits of an instruction word.
struct Field {
    unsigned first = 0;
    unsigned count = 1;
};

/// One instruction of Hopper.
class Word {
public:
    static constexpr unsigned bits = 128;
    static constexpr size_t bytes = bits / 8;

    constexpr Word() = default;
    constexpr Word(uint64_t low, uint64_t high) : value_(uint128{high} << 64 | low) {}

    /// A field has at most 64 bits.
    [[nodiscard]] constexpr uint64_t get(Field field) const {
        return static_cast<uint64_t>(value_ >> field.first) & low_bits(field.count);
    }

    [[nodiscard]] constexpr Word with(Field field, uint64_t value) const {
        const uint128 mask = uint128{low_bits(field.count)} << field.first;
        Word changed;
        changed.value_ = (value_ & ~mask) | (uint128{value} << field.first & mask);
        return changed;
    }

    [[nodiscard]] constexpr uint64_t low() const { return get({0, 64}); }
    [[nodiscard]] constexpr uint64_t high() const { return get({64, 64}); }

    bool operator==(const Word&) const = default;

private:
    uint128 value_ = 0;
};

/// What all instructions share.
namespace field {
inline constexpr Field operation{0, 9};
inline constexpr Field operand_form{9, 3};  ///< Which operand is a constant, an immediate or a uniform register.
inline constexpr Field guard{12, 4};
inline constexpr Field schedule{105, 23};
}  // namespace field

}  // namespace assay::sass
