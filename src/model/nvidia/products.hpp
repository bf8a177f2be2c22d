#pragma once

// Where the tensor cores' operands are. number/matrix_product.hpp has their arithmetic.

#include <optional>
#include <vector>

#include "model/core/step_builder.hpp"
#include "model/nvidia/fragment.hpp"

namespace assay::model::nvidia {

struct ProductRegisters {
    std::vector<Slot> a;
    std::vector<Slot> b;
    std::vector<Slot> c;
    std::vector<Slot> d;  ///< Temporaries, which the product fills.
};

struct Layouts {
    Layout a;
    Layout b;
    Layout sums;
};

/// One warp multiplies matrices that are all in its registers.
void multiply_in_warp(StepBuilder& builder, const ProductMode& mode, const Layouts& layouts,
                      const ProductRegisters& registers, const std::optional<SparseMetadata>& metadata);

struct QuadProduct {
    bool a_is_by_rows = true;
    bool b_is_by_columns = true;
    bool c_is_f16 = false;
    bool d_is_f16 = false;
};

/// Four products of 8 x 4 by 4 x 8 in f16, each in lanes 4q to 4q + 3 and 16 further on.
void multiply_in_quads(StepBuilder& builder, QuadProduct product, const ProductRegisters& registers);

/// The operands of a warpgroup's product that are not registers of its matrices.
struct WarpgroupOperands {
    std::optional<Wide> a_descriptor;  ///< If A is in shared memory.
    Wide b_descriptor;
    Word uses_c;
    bool negates = false;
    bool transposes_a = false;
    bool transposes_b = false;
    std::optional<SparseMetadata> metadata;
};

inline constexpr unsigned rows_per_warp = 16;

/// Four warps multiply their rows of A by one B from shared memory. It is done at once, so that the fences and waits
/// have nothing left to do.
void multiply_in_warpgroup(StepBuilder& builder, const ProductMode& mode, const ProductRegisters& registers,
                           const WarpgroupOperands& operands);

}  // namespace assay::model::nvidia
