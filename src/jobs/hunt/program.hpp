#pragma once

#include <string>
#include <vector>

#include "assay/rows.hpp"
#include "lang/plain_forms.hpp"

namespace assay::hunt {

/// Straight-line code. Each value comes after those that it reads, and the last is the result.
struct Program {
    struct Operand {
        bool is_constant = false;
        uint64_t number = 0;  ///< The constant's bits, or which value it is.
    };

    /// An input if it has no form.
    struct Value {
        ValueType type = ValueType::b32;
        const PlainForm* form = nullptr;
        std::vector<Operand> operands;
    };

    std::vector<Value> values;

    [[nodiscard]] size_t instruction_count() const;

    /// Such as "neg.s16, cvt.s32.s16".
    [[nodiscard]] std::string form_names() const;

    /// Inputs are a, b..., the result is d, and the rest are t1, t2... Each name is followed by `suffix`.
    [[nodiscard]] std::vector<std::string> names(std::string_view suffix = {}) const;
    [[nodiscard]] std::string text(std::string_view suffix = {}) const;

    /// Whether some of its instructions are those of `part`, with its constants, and feed each other in the same way.
    [[nodiscard]] bool contains(const Program& part) const;

    /// Whether the manual fixes the result, given the bits of every value.
    [[nodiscard]] bool is_fixed_for(std::span<const uint64_t> bits) const;
};

/// A program with the bits of each value, as the manual defines them for one input.
struct Case {
    Program program;
    std::vector<uint64_t> bits;

    /// One row.
    [[nodiscard]] Rows inputs() const;

    /// With that value as the result, and only what it needs.
    [[nodiscard]] Case up_to(size_t last) const;
};

}  // namespace assay::hunt
