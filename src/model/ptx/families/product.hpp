#pragma once

// What the matrix instructions share.

#include <optional>

#include "model/nvidia/products.hpp"
#include "model/ptx/recipe.hpp"

namespace assay::model {

/// `rows` is the number that one warp takes.
ProductMode product_mode_of(const ptx::Form& form, unsigned rows);

/// For a sparse form, the metadata in that operand, with its selector in the next.
std::optional<nvidia::SparseMetadata> metadata_of(Recipe& recipe, const ProductMode& mode, size_t operand);

/// For an instruction whose operands are D, A, B and C.
nvidia::ProductRegisters product_registers(Recipe& recipe, const ProductMode& mode);

/// Defines one whose operands are followed by any sparsity metadata.
void define_warp_product(Recipe& recipe, const ProductMode& mode, const nvidia::Layouts& layouts);

}  // namespace assay::model
