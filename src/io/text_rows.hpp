#pragma once

#include <optional>

#include "io/row_source.hpp"
#include "support/files.hpp"

namespace assay {

/// Sets one row from a line of values, in the order of the columns.
void parse_row(std::string_view line, bool bare_hex, Rows& rows, size_t row);

/// A row a line, with # comments, and perhaps a header of names under a title.
std::unique_ptr<RowSource> read_text_rows(InputFile file, const std::vector<Column>& columns, bool bare_hex);

/// For each column, its place among `names`; letter case counts only where it tells names apart.
/// Nothing unless every column is there.
std::optional<std::vector<size_t>> match_names(const std::vector<Column>& columns,
                                               const std::vector<std::string>& names);

/// The values of a line whose length is not known. Beside semicolons or tabs, a comma marks decimals.
std::vector<std::string> fields_of_row(std::string_view line);

bool is_number(const std::string& field, bool bare_hex = false);

}  // namespace assay
