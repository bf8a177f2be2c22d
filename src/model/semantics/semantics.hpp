#pragma once

#include "model/recipe.hpp"

namespace assay::model {

// What the instructions of each ptx::Family do, one file each. They throw an Error for what the model lacks.
void define_move(Recipe& recipe);
void define_integer(Recipe& recipe);
void define_bits(Recipe& recipe);
void define_video(Recipe& recipe);
void define_floating(Recipe& recipe);
void define_special_function(Recipe& recipe);
void define_compare(Recipe& recipe);
void define_convert(Recipe& recipe);
void define_control(Recipe& recipe);
void define_memory(Recipe& recipe);
void define_atomic(Recipe& recipe);
void define_warp(Recipe& recipe);
void define_barrier(Recipe& recipe);
void define_mbarrier(Recipe& recipe);
void define_matrix_move(Recipe& recipe);
void define_mma(Recipe& recipe);
void define_wmma(Recipe& recipe);
void define_wgmma(Recipe& recipe);

/// Whether a load or store is of the kind through which groups talk to each other while they run.
bool is_strong_access(const ptx::Form& form);

}  // namespace assay::model
