#pragma once

// Values that a program holds in memory.

#include <map>
#include <variant>

#include "io/elements.hpp"
#include "io/row_source.hpp"

namespace assay {

/// An array's elements, or numbers as text.
using GivenValues = std::variant<Elements, std::vector<std::string>>;

size_t count_of(const GivenValues& values);

/// Sets a column to the values from number `first` on. A single value serves every row.
void fill_column(const GivenValues& values, uint64_t first, Rows& rows, size_t column);

std::vector<uint64_t> bits_of(const GivenValues& values, const Column& column);

/// The lists side by side. Throws an Error unless each column has one, and all are of one length or single.
std::unique_ptr<RowSource> rows_side_by_side(const std::map<std::string, GivenValues>& lists,
                                             const std::vector<Column>& columns);

}  // namespace assay
