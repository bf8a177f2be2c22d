#pragma once

#include <optional>
#include <string>
#include <vector>

#include "assay/rows.hpp"

namespace assay {

/// Where each column of Rows starts, in bytes for each padded row; the last entry is the size of a row.
/// Wider columns come first, so each is aligned whatever the number of rows.
std::vector<size_t> column_starts(const std::vector<Column>& columns);

std::optional<size_t> find_column(const std::vector<Column>& columns, std::string_view name);

/// The same, but a name that no column has is an Error that lists the inputs.
size_t input_named(const std::vector<Column>& inputs, std::string_view name);

bool same_widths(const std::vector<Column>& a, const std::vector<Column>& b);

/// Such as "a, b, c", or "none".
std::string column_names(const std::vector<Column>& columns);

}  // namespace assay
