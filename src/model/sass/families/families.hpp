#pragma once

// Each family picks the operations for its instructions, in a file of its own. They throw an Error for what the model
// lacks.

#include <span>
#include <string_view>

#include "model/sass/builder.hpp"

namespace assay::model::sm90 {

struct Definition {
    std::string_view operation;
    void (*define)(Builder& builder);
};

using Definitions = std::span<const Definition>;

// A thread's results depend on its own operands alone.
Definitions move_instructions();
Definitions integer_instructions();
Definitions bit_instructions();
Definitions float_instructions();
Definitions half_instructions();
Definitions conversion_instructions();

// These involve other threads, memory or the flow of control.
Definitions warp_instructions();
Definitions memory_instructions();
Definitions atomic_instructions();
Definitions bulk_copy_instructions();
Definitions barrier_instructions();
Definitions control_instructions();
Definitions convergence_instructions();
Definitions matrix_instructions();

/// The step of a function that the driver provides.
void define_external(Builder& builder, External function);

}  // namespace assay::model::sm90
