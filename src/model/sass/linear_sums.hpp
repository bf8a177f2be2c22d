#pragma once

// Lets addresses stay Linear, though machine code works them out a word at a time.

#include <optional>
#include <vector>

#include "model/sass/builder.hpp"
#include "number/relation.hpp"

namespace assay::model::sm90 {

/// value x factor x 2^shift
struct Addend {
    Word value;
    std::optional<Word> factor;
    unsigned shift = 0;
    bool is_signed = false;
    op::Complement complement = op::Complement::none;
    bool is_cut_to_word = false;  ///< After the shift.
};

struct SumResults {
    std::optional<Word> low;
    std::optional<Word> high;
    std::optional<Word> carry;         ///< Whether the high word is at least 1.
    std::optional<Word> second_carry;  ///< At least 2.
};

/// The sum is taken at once if the addends are linear, and any high word that is wanted is the same in all lanes.
void add_sum_shortcut(Builder& builder, std::vector<Addend> addends, SumResults results);

/// The outcome is found at once if both are linear, and it is the same in all lanes.
void add_comparison_shortcut(Builder& builder, bool is_signed, Relations accepted, Word a, Word b, Word outcome);

/// The value of two words as one, if that is linear.
std::optional<Linear> linear_pair(const Batch& batch, Word low, Word high);

op::Complement complement_of(const Operand& source);

}  // namespace assay::model::sm90
