#pragma once

#include <vector>

#include "number/tensor_sum.hpp"

namespace assay {

/// The bits of a matrix's elements, row by row.
using MatrixBits = std::vector<uint64_t>;

/// Integers narrower than a byte have the type s8 or u8.
struct ElementType {
    ValueType type = ValueType::f16;
    unsigned bits = 16;
};

/// One instruction's D = A x B + C on Hopper's tensor cores.
struct ProductMode {
    /// Where the compiler makes two instructions of one, each sums its own share of the products.
    enum class Split : uint8_t {
        none,
        halves,
        widened_pairs,  ///< Pairs of 8-bit floats go to each in turn, as f16. C is added last, in an ordinary sum.
    };

    ElementType a;
    ElementType b;
    ElementType c;
    ElementType d;
    unsigned rows = 0;
    unsigned columns = 0;
    unsigned stored_depth = 0;                   ///< The elements in a row of A as it is stored.
    Rounding rounding = Rounding::nearest_even;  ///< For f64.
    bool saturates = false;                      ///< For integers.
    bool counts_differences = false;             ///< For single bits: their exclusive or takes the product's place.
    Split split = Split::none;
};

/// The operands of one product. It can be reused, to keep its memory.
struct Tile {
    MatrixBits a;                   ///< Only the stored elements, if it is sparse.
    std::vector<uint16_t> columns;  ///< For a sparse A, the column of each element.
    MatrixBits b;
    MatrixBits sums;  ///< C, and afterwards D.

    // False for an operand that is as the last product left it.
    bool a_is_new = true;
    bool b_is_new = true;
    TensorOperands a_parts;
    TensorOperands b_parts;
};

class MatrixProduct {
public:
    explicit MatrixProduct(const ProductMode& mode);

    [[nodiscard]] const ProductMode& mode() const { return mode_; }
    void apply(Tile& tile) const;

private:
    [[nodiscard]] unsigned b_row(const Tile& tile, unsigned row, unsigned stored) const {
        return mode_.columns * (tile.columns.empty() ? stored : tile.columns[row * mode_.stored_depth + stored]);
    }

    [[nodiscard]] std::vector<TensorTerm> terms_of(const std::vector<unsigned>& block, const Tile& tile) const;
    void on_integers(Tile& tile) const;
    void on_f64(Tile& tile) const;
    void on_tensor_floats(Tile& tile) const;
    void add_blocks(Tile& tile, TensorRule rule) const;

    ProductMode mode_;
    std::vector<std::vector<unsigned>> blocks_;  // The stored elements of a row that are added at once.
};

/// c plus four products of f16, in ordinary f32 arithmetic. Hopper has no instruction for a depth of four.
uint32_t unfused_dot_product(bool c_is_f16, bool d_is_f16, const uint64_t* a, const uint64_t* b, uint32_t c);

}  // namespace assay
