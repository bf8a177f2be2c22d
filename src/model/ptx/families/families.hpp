#pragma once

#include "model/ptx/modifiers.hpp"
#include "model/ptx/recipe.hpp"

namespace assay::model {

// Each picks the operations for the instructions of one ptx::Family, in a file of its own.
// They throw an Error for what the model lacks.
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
void define_wide(Recipe& recipe);
void define_bulk(Recipe& recipe);
void define_cluster(Recipe& recipe);
void define_driver(Recipe& recipe);

}  // namespace assay::model
