#pragma once

#include <functional>
#include <span>

#include "model/recipe.hpp"

namespace assay::model {

/// The bits of a matrix's elements, row by row.
using Matrix = std::vector<uint64_t>;

struct Position {
    unsigned row;
    unsigned column;
};

/// Where a lane's element belongs; a lane's elements count from the low end of its first register.
using Layout = std::function<Position(unsigned lane, unsigned element)>;

/// The layouts of the tensor cores' own tiles, for elements of `bits` bits. Larger matrices are several tiles.
Layout a_layout(unsigned rows, unsigned depth, unsigned bits);
Layout b_layout(unsigned depth, unsigned bits);
Layout sum_layout(unsigned columns);
Layout transposed(Layout layout);

/// A matrix spread over the registers of a warp.
class Fragment {
public:
    /// The registers of an operand; with `for_result`, temporaries to be written to them.
    /// Registers beyond those that the matrix needs repeat the first ones, and are ignored as a source.
    Fragment(Recipe& recipe, size_t operand, bool for_result, unsigned bits, Position size, const Layout& layout);

    void gather(const Batch& batch, size_t first_lane, Matrix& matrix) const;
    void scatter(const Batch& batch, size_t first_lane, const Matrix& matrix) const;

    /// Call once the action that scatters has been added.
    void write_result(Recipe& recipe) const;

private:
    size_t operand_;
    unsigned bits_;
    unsigned per_register_;
    size_t needed_registers_;
    std::vector<Slot> registers_;
    std::vector<uint16_t> places_;  // In the matrix, by register, then lane, then element.
};

/// Which of a sparse A's columns its stored elements are in.
class SparseMetadata {
public:
    /// The metadata is operand `operand`, and the selector the next.
    SparseMetadata(Recipe& recipe, size_t operand);

    /// For the 16 rows of a warp, row by row.
    void columns(const Batch& batch, size_t first_lane, std::vector<uint16_t>& result) const;

private:
    Word metadata_;
    unsigned bits_;
    unsigned stored_per_row_;
    unsigned first_thread_;
};

}  // namespace assay::model
