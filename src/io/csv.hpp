#pragma once

// Splits one record of a table. Quotes are those of RFC 4180, so a record may have several lines.

#include <string>
#include <string_view>
#include <vector>

namespace assay {

struct CsvRecord {
    std::vector<std::string> cells;  ///< Without the empty ones at the end.
    bool ends_inside_quotes = false;
    bool has_stray_quote = false;
};

/// As a spreadsheet writes them: a cell may be empty, or have spaces or a # in it.
CsvRecord split_cells(std::string_view record, char delimiter);

enum class Commas : bool { mark_decimals, separate };

/// As people type them, up to any comment. Spaces and tabs only pad, so any number of them separate once; two commas
/// or semicolons leave an empty cell.
CsvRecord split_fields(std::string_view record, Commas commas = Commas::separate);

/// Where a comment starts: at a # that is first, or has white space or the end beside it. The one in 1.#INF is none.
size_t find_comment(std::string_view text);

}  // namespace assay
