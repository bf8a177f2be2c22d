#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "assay/value_type.hpp"
#include "support/mapped_file.hpp"

namespace assay {

/// Elements as wide as their type, row after row.
class Matrix {
public:
    static constexpr size_t longest_side = 65536;

    /// Of zeros.
    explicit Matrix(ValueType element_type = ValueType::f32, size_t height = 0, size_t width = 0);

    /// One that stays in its file, from `offset` on, and cannot be changed.
    Matrix(ValueType element_type, size_t height, size_t width, std::shared_ptr<const MappedFile> file, size_t offset);

    [[nodiscard]] bool empty() const { return rows == 0; }
    [[nodiscard]] std::span<const std::byte> bytes() const;
    [[nodiscard]] std::span<std::byte> row_bytes(size_t row);

    /// Outside the matrix it is 0.
    [[nodiscard]] uint64_t at(size_t row, size_t column) const;
    void set(size_t row, size_t column, uint64_t bits);

    /// The rows have the same type and width.
    void append(std::span<const std::byte> more_rows);

    ValueType type;
    size_t rows;
    size_t columns;

private:
    size_t element_bytes_;
    std::vector<std::byte> own_;
    std::shared_ptr<const MappedFile> file_;
    std::span<const std::byte> mapped_;
};

/// What a .npy file has before the bytes of such a matrix.
std::string npy_header_for(ValueType type, size_t rows, size_t columns);

}  // namespace assay
