#pragma once

// The PTX instructions whose result the manual fixes, given the operands.

#include <span>
#include <string>
#include <vector>

#include "assay/value_type.hpp"

namespace assay {

/// It writes one register, and reads only registers and constants.
struct PlainForm {
    struct Operand {
        enum class Kind : uint8_t {
            any,
            in_register,
            byte_constant,
            bit_count,  ///< Such as a shift: small numbers matter most.
        };

        ValueType type = ValueType::b32;
        Kind kind = Kind::any;

        [[nodiscard]] std::string constant_text(uint64_t bits) const;
    };

    std::string name;
    std::string opcode;
    ValueType result = ValueType::b32;
    std::vector<Operand> operands;

    [[nodiscard]] bool uses_floats() const;

    /// False where the manual leaves the result open, as for a division by zero or anything with a NaN.
    [[nodiscard]] bool is_fixed_for(std::span<const uint64_t> inputs, uint64_t output) const;
};

std::span<const PlainForm> plain_forms();

}  // namespace assay
