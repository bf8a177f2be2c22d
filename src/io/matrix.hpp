#pragma once

#include <string>
#include <vector>

#include "io/given_values.hpp"

namespace assay {

/// Bits, row after row.
struct Matrix {
    static constexpr size_t longest_side = 2048;

    ValueType type = ValueType::f32;
    size_t rows = 0;
    size_t columns = 0;
    std::vector<uint64_t> elements = std::vector<uint64_t>(rows * columns);

    /// The elements, each as wide as the type.
    [[nodiscard]] std::vector<std::byte> bytes() const;

    /// Outside the matrix it is 0.
    [[nodiscard]] uint64_t at(size_t row, size_t column) const {
        return row < rows && column < columns ? elements[row * columns + column] : 0;
    }
};

/// `argument` names a text or .npy file, or is the matrix itself: "1 2; 3 4" or "[[1, 2], [3, 4]]".
/// Messages call it `name`. Adds a warning if values were rounded or lines skipped.
Matrix read_matrix(const std::string& argument, ValueType type, const std::string& name,
                   std::vector<std::string>& warnings);

/// Values in memory, row after row.
struct GivenMatrix {
    GivenValues values;
    size_t rows = 0;
    size_t columns = 0;
};

Matrix read_matrix(const GivenMatrix& given, ValueType type, const std::string& name,
                   std::vector<std::string>& warnings);

std::string matrix_as_npy(const Matrix& matrix);

}  // namespace assay
