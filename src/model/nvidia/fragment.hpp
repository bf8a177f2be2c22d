#pragma once

#include <functional>
#include <span>

#include "model/core/batch.hpp"
#include "number/matrix_product.hpp"

namespace assay::model::nvidia {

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
    /// Registers beyond those that the matrix needs repeat the first ones, and are ignored as a source.
    Fragment(std::vector<Slot> registers, unsigned bits, Position size, const Layout& layout);

    /// Whether two warps hold the same matrix.
    [[nodiscard]] bool is_alike_in(const Batch& batch, size_t first_lane, size_t others_first_lane) const;

    void gather(const Batch& batch, size_t first_lane, MatrixBits& matrix) const;
    void scatter(const Batch& batch, size_t first_lane, const MatrixBits& matrix) const;

private:
    unsigned per_register_;
    size_t needed_registers_;
    std::vector<Slot> registers_;
    std::vector<uint16_t> places_;  // In the matrix, by register, then lane, then element.
};

/// Which of a sparse A's columns its stored elements are in.
class SparseMetadata {
public:
    /// `selector` says which threads of each four hold the metadata, and is below `selectors`.
    SparseMetadata(Word metadata, unsigned bits, unsigned stored_per_row, unsigned selector)
        : metadata_(metadata),
          bits_(bits),
          stored_per_row_(stored_per_row),
          first_thread_(selector * 4 / selectors(bits, stored_per_row)) {}

    static unsigned selectors(unsigned bits, unsigned stored_per_row);

    /// For the 16 rows of a warp, row by row.
    void columns(const Batch& batch, size_t first_lane, std::vector<uint16_t>& result) const;

private:
    Word metadata_;
    unsigned bits_;
    unsigned stored_per_row_;
    unsigned first_thread_;
};

}  // namespace assay::model::nvidia
