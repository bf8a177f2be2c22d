#pragma once

#include "model/ptx/recipe.hpp"

namespace assay::model {

/// Gives index arithmetic, and loads and stores of consecutive addresses, a way to run on Linear values.
void add_shortcut(Recipe& recipe);

}  // namespace assay::model
