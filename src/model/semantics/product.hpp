#pragma once

#include "model/semantics/fragment.hpp"
#include "number/tensor_sum.hpp"

namespace assay::model {

/// What one warp multiplies. It is reused from warp to warp, to keep its memory.
struct Tile {
    Matrix a;                       ///< Only the stored elements, if it is sparse.
    std::vector<uint16_t> columns;  ///< For a sparse A, the column of each element.
    Matrix b;
    Matrix sums;  ///< C, and afterwards D.

    bool b_is_new = true;  ///< The warps of a warpgroup share B.
    TensorOperands a_parts;
    TensorOperands b_parts;
};

/// The arithmetic of a matrix instruction, apart from where its operands are.
class Product {
public:
    /// `rows` is the number that one warp takes.
    Product(const ptx::Form& form, unsigned rows);

    void apply(Tile& tile) const;

    [[nodiscard]] unsigned element_bits() const { return ptx::type_bits(a_type_); }
    [[nodiscard]] unsigned c_bits() const { return ptx::type_bits(c_type_); }
    [[nodiscard]] unsigned d_bits() const { return ptx::type_bits(d_type_); }

    /// The elements in a row of A as it is stored.
    [[nodiscard]] unsigned stored_depth() const { return stored_depth_; }

private:
    [[nodiscard]] unsigned b_row(const Tile& tile, unsigned row, unsigned stored) const {
        return columns_ * (tile.columns.empty() ? stored : tile.columns[row * stored_depth_ + stored]);
    }

    void on_integers(Tile& tile) const;
    void on_f64(Tile& tile) const;
    void on_tensor_floats(Tile& tile) const;
    void add_blocks(Tile& tile, TensorRule rule) const;

    std::string a_type_;
    std::string b_type_;
    std::string c_type_;
    std::string d_type_;
    unsigned rows_;
    unsigned columns_;
    unsigned stored_depth_;
    Rounding rounding_;
    bool saturates_;
    bool counts_differences_;
    bool widens_fp8_;
    std::vector<std::vector<unsigned>> blocks_;  // The stored elements of a row that are added at once.
};

struct Layouts {
    Layout a;
    Layout b;
    Layout sums;
};

/// Defines an instruction whose operands D, A, B and C are fragments of one warp, followed by any sparsity metadata.
void multiply_fragments(Recipe& recipe, const Product& product, const Layouts& layouts);

}  // namespace assay::model
