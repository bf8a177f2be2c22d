#pragma once

// Matrices between memory and the registers of whole warps.

#include <vector>

#include "model/core/warp_access.hpp"
#include "model/nvidia/fragment.hpp"

namespace assay::model::nvidia {

/// Moves 8 x 8 matrices of 16-bit elements, each in one register: a row is spread over four lanes, two elements each.
/// Lanes 8i to 8i + 7 give the addresses of the rows of matrix i.
void move_small_matrices(StepBuilder& builder, Space space, Access access, bool transposes,
                         const LaneAddresses& addresses, const std::vector<Slot>& registers);

WordTerm transpose_small_matrix(StepBuilder& builder, Word source);

/// A matrix in memory. Every lane gives the same address and stride; the first lane's are taken.
struct StoredMatrix {
    Space space;
    Wide address;
    Word stride;  ///< In elements.
    Position size;
    unsigned bits;
    bool by_rows;
};

void move_fragment(StepBuilder& builder, Access access, const StoredMatrix& stored, const Fragment& fragment);

}  // namespace assay::model::nvidia
