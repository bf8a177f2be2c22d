#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "assay/error.hpp"
#include "assay/value_type.hpp"

namespace assay {

/// An input or output of a snippet.
struct Column {
    std::string name;
    ValueType type = ValueType::b32;

    bool operator==(const Column&) const = default;
};

/// A table of bits, stored a column at a time in the layout that kernels read. A predicate takes a byte.
class Rows {
public:
    Rows() = default;

    /// Zero-filled. Each column is followed by zero rows up to a multiple of `padding_multiple`.
    Rows(std::vector<Column> columns, size_t count, size_t padding_multiple = 1);

    [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
    [[nodiscard]] size_t size() const { return count_; }
    [[nodiscard]] size_t padded_size() const { return padded_count_; }

    /// Changes the number of rows. All but the padding then holds anything.
    void reset(size_t count);

    [[nodiscard]] uint64_t get(size_t row, size_t column) const;
    void set(size_t row, size_t column, uint64_t bits);
    [[nodiscard]] std::vector<uint64_t> row(size_t index) const;

    /// One column, without padding.
    [[nodiscard]] std::span<std::byte> bytes(size_t column);
    [[nodiscard]] std::span<const std::byte> bytes(size_t column) const;

    /// One column as values of a C++ type of the same width.
    template <typename Value>
    [[nodiscard]] std::span<Value> as(size_t column) {
        require_width(column, sizeof(Value));
        return {reinterpret_cast<Value*>(bytes(column).data()), count_};
    }
    template <typename Value>
    [[nodiscard]] std::span<const Value> as(size_t column) const {
        require_width(column, sizeof(Value));
        return {reinterpret_cast<const Value*>(bytes(column).data()), count_};
    }

    /// All columns with their padding.
    [[nodiscard]] std::span<std::byte> storage() { return storage_; }
    [[nodiscard]] std::span<const std::byte> storage() const { return storage_; }

private:
    void require_width(size_t column, size_t width) const;

    std::vector<Column> columns_;
    std::vector<size_t> starts_;
    size_t padding_multiple_ = 1;
    size_t count_ = 0;
    size_t padded_count_ = 0;
    std::vector<std::byte> storage_;
};

}  // namespace assay
