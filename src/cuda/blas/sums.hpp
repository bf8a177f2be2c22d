#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "cuda/blas/matrix.hpp"

namespace assay::libcuda {

/// How the products of a row and a column are added.
struct Summation {
    /// The tensor cores' format for A and for B. Without them, the sums are in f64.
    std::optional<std::pair<FloatFormat, FloatFormat>> formats;
    FloatFormat sum_format = f32_format;
    bool promotes = false;  ///< The tensor cores start afresh every 128 terms, and their sums are added apart.
};

/// A part of A x B.
struct Patch {
    int64_t first_row = 0;
    int64_t rows = 0;
    int64_t first_column = 0;
    int64_t columns = 0;
    int64_t depth = 0;
};

/// Row by row.
std::vector<Number> sums_of(const MatrixView& a, const MatrixView& b, const Patch& patch, const Summation& summation);

}  // namespace assay::libcuda
