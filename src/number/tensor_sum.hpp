#pragma once

// How Hopper's tensor cores add products. docs/model.md gives the rule in words.

#include <span>
#include <vector>

#include "number/float_format.hpp"

namespace assay {

/// Elements of a matrix, taken apart once for the many products that they enter.
class TensorOperands {
public:
    /// `format` has at most 10 fraction bits.
    void assign(FloatFormat format, std::span<const uint64_t> elements);

    /// The significands again, with any infinity or NaN in its place.
    [[nodiscard]] const std::vector<float>& specials() const { return are_finite ? significands : specials_; }

    std::vector<float> significands;  ///< With their signs; 0 for what is not finite.
    std::vector<int32_t> exponents;
    std::vector<float> values;  ///< Of the finite ones, and right only if they are moderate.
    bool are_finite = true;
    bool are_moderate = true;  ///< The product of any two such numbers is exactly a normal float, or zero.

private:
    std::vector<float> specials_;
};

struct TensorRule {
    FloatFormat sum_format;  ///< f32 or f16, for C and the result.
    unsigned kept_bits;      ///< Each term is cut this far below the largest exponent.
};

/// One product for each column: an element of A times the row of B that starts at `b_row`.
struct TensorTerm {
    uint32_t a_element;
    uint32_t b_row;
};

/// Adds one block of at most 32 terms to each of a row's sums, of which there is a multiple of 8, and rounds once.
/// Several rows follow each other, and have equal shares of the terms and of the sums.
void add_tensor_block(TensorRule rule, const TensorOperands& a, const TensorOperands& b,
                      std::span<const TensorTerm> terms, std::span<uint64_t> sums, size_t rows = 1);

/// The same where each row's terms are all of that row of A, with the rows of B in turn.
void add_dense_block(TensorRule rule, const TensorOperands& a, const TensorOperands& b, std::span<uint64_t> sums,
                     size_t rows);

}  // namespace assay
