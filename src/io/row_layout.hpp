#pragma once

// How a record of a text file becomes a row. docs/values.md has the rules.

#include <optional>
#include <string_view>

#include "assay/rows.hpp"
#include "io/csv.hpp"
#include "io/decimal_marks.hpp"

namespace assay {

/// Where a record's values go.
class RowLayout {
public:
    static RowLayout in_order(size_t columns);

    /// Nothing unless the line names every column.
    static std::optional<RowLayout> of_header(std::string_view line, const std::vector<Column>& columns);

    /// Of a header that is written as a comment, as NumPy's savetxt does. Nothing unless it fits the first row, which
    /// prose that mentions the inputs does not.
    static std::optional<RowLayout> of_comment(std::string_view comment, std::string_view first_row,
                                               const std::vector<Column>& columns);

    [[nodiscard]] bool has_same_places(const RowLayout& other) const {
        return field_of_column_ == other.field_of_column_;
    }

    /// Whether a line that starts with # is a row, whose first cell is a label such as #1.
    [[nodiscard]] bool is_labelled_row(std::string_view line) const;

    [[nodiscard]] CsvRecord split(std::string_view record) const;
    void note_marks(std::string_view record, DecimalMarks& marks) const;
    void parse(std::string_view record, bool bare_hex, Rows& rows, size_t row) const;

private:
    RowLayout(std::vector<size_t> field_of_column, size_t fields)
        : field_of_column_(std::move(field_of_column)), fields_(fields) {}

    [[nodiscard]] bool is_input(size_t field) const;
    [[nodiscard]] bool has_cells(std::string_view record) const;
    [[nodiscard]] size_t needed_fields() const;

    std::vector<size_t> field_of_column_;
    size_t fields_;
    Commas commas_ = Commas::separate;
    char delimiter_ = 0;          // Of a header with other columns, whose cells could hold anything.
    bool may_end_early_ = false;  // Before other columns, where that cannot be taken for a shift.
};

/// Sets one row from a line of values, in the order of the columns.
void parse_row(std::string_view line, bool bare_hex, Rows& rows, size_t row);

/// For each column, its place among `names`; letter case counts only where it tells names apart.
/// Nothing unless every column is there.
std::optional<std::vector<size_t>> match_names(const std::vector<Column>& columns,
                                               const std::vector<std::string>& names);

/// The values of a line whose length is not known. Beside semicolons or tabs, a comma marks decimals.
std::vector<std::string> fields_of_row(std::string_view line, DecimalMarks& marks);

/// A spreadsheet's error values start like a comment, and taking one for that would drop a row unnoticed.
void refuse_spreadsheet_error(std::string_view text);

bool is_number(const std::string& field, bool bare_hex = false);

}  // namespace assay
