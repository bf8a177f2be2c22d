#include "io/text_rows.hpp"

#include <algorithm>
#include <charconv>
#include <deque>
#include <numeric>
#include <utility>

#include "number/columns.hpp"
#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"
#include "support/text_reader.hpp"

namespace assay {
namespace {

enum Separators { all_separators, separators_beside_decimal_commas };

/// Spaces only pad, so any number of them separate once; two of the other separators leave an empty field.
std::vector<std::string> split_fields(std::string_view line, Separators separators) {
    constexpr size_t usual_fields = 8;
    std::vector<std::string> fields;
    fields.reserve(usual_fields);
    bool in_field = false;
    bool quoted = false;
    bool expects_field = true;
    for (const char letter : line) {
        if (!quoted && letter == '#') {
            break;
        }
        if (!quoted &&
            (letter == ' ' || letter == '\t' || letter == ';' || (letter == ',' && separators == all_separators))) {
            if ((letter == ',' || letter == ';') && std::exchange(expects_field, true)) {
                fields.emplace_back();
            }
            in_field = false;
            continue;
        }
        if (!std::exchange(in_field, true)) {
            fields.emplace_back();
        }
        expects_field = false;
        if (letter == '"') {
            quoted = !quoted;
        } else {
            fields.back() += letter;
        }
    }
    while (!fields.empty() && fields.back().empty()) {
        fields.pop_back();
    }
    return fields;
}

/// As a spreadsheet writes them: a cell may be empty, or have spaces in it.
std::vector<std::string> split_cells(std::string_view line, char delimiter) {
    std::vector<std::string> cells(1);
    bool quoted = false;
    for (const char letter : line) {
        if (letter == '"') {
            quoted = !quoted;
        } else if (!quoted && letter == '#') {
            break;
        } else if (!quoted && letter == delimiter) {
            cells.emplace_back();
        } else {
            cells.back() += letter;
        }
    }
    for (std::string& cell : cells) {
        cell = std::string(trim(cell));
    }
    while (!cells.empty() && cells.back().empty()) {
        cells.pop_back();
    }
    return cells;
}

/// A spreadsheet's error values start like a comment, and taking one for that would drop a row unnoticed.
void refuse_spreadsheet_error(std::string_view line) {
    const std::string_view comment = line.substr(std::min(line.find('#'), line.size()));
    if (comment.empty()) {
        return;
    }
    for (const std::string_view value : {"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}) {
        if (comment.starts_with(value)) {
            bad_input("{} is a spreadsheet's error, not a number; correct that cell", value);
        }
    }
}

bool is_blank(std::string_view line) {
    const size_t first = line.find_first_not_of(" \t,;\"");
    return first == std::string_view::npos || line[first] == '#';
}

/// Where a line's values go.
struct RowLayout {
    std::vector<size_t> field_of_column;
    size_t fields = 0;
    bool decimal_commas = false;  // The header shows that commas do not separate.
    char delimiter = 0;           // Of a header with other columns, whose cells could hold anything.
    bool may_end_early = false;   // Before other columns, where that cannot be taken for a shift.

    static RowLayout in_order(size_t columns) {
        RowLayout layout{std::vector<size_t>(columns), columns};
        std::iota(layout.field_of_column.begin(), layout.field_of_column.end(), 0);
        return layout;
    }
};

/// With a point for a decimal comma.
std::string with_point(std::string field, bool expects_decimal_comma) {
    if (const size_t comma = field.find(','); comma != std::string::npos) {
        const bool may_be_thousands =
            field.size() == comma + 4 && !field.starts_with("0,") && !field.starts_with("-0,");
        if (may_be_thousands && !expects_decimal_comma) {
            bad_input("the comma in {} may mark decimals or thousands; write it with a point or with neither",
                      in_quotes(field));
        }
        field[comma] = '.';
    }
    return field;
}

/// A quick way for the usual line of a large file: raw bits or unsigned decimals, apart by spaces. False for any other.
bool parse_plain_line(std::string_view line, Rows& rows, size_t row) {
    const char* next = line.data();
    const char* const end = next + line.size();
    for (size_t column = 0; column < rows.columns().size(); ++column) {
        const TypeInfo& type = info(rows.columns()[column].type);
        const bool is_hex = end - next > 2 && next[0] == '0' && next[1] == 'x';
        uint64_t bits = 0;
        const auto [stop, error] = is_hex ? std::from_chars(next + 2, end, bits, 16) : std::from_chars(next, end, bits);
        const bool is_bits = is_hex || (type.kind == ValueKind::unsigned_integer && type.elements == 1);
        if (error != std::errc() || !is_bits || bits > low_bits(type.bits) || (stop != end && *stop != ' ')) {
            return false;
        }
        rows.set(row, column, bits);
        next = std::find_if(stop, end, [](char letter) { return letter != ' '; });
    }
    return next == end;
}

void parse_line(std::string_view line, const RowLayout& layout, bool bare_hex, Rows& rows, size_t row) {
    const std::vector<Column>& columns = rows.columns();
    if (!bare_hex && layout.fields == columns.size() && std::ranges::is_sorted(layout.field_of_column) &&
        parse_plain_line(line, rows, row)) {
        return;
    }
    const bool has_cells = layout.delimiter != 0 && line.find(layout.delimiter) != std::string_view::npos;
    std::vector<std::string> fields =
        has_cells ? split_cells(line, layout.delimiter)
                  : split_fields(line, layout.decimal_commas ? separators_beside_decimal_commas : all_separators);
    if (!has_cells && fields.size() > layout.fields && line.find_first_of(";\t") < trim(line).size() - 1) {
        fields = split_fields(line, separators_beside_decimal_commas);
    }
    const size_t needed = columns.empty() ? 0 : *std::ranges::max_element(layout.field_of_column) + 1;
    const bool has_spare_fields = needed < layout.fields && (has_cells || layout.may_end_early);
    if (fields.size() < needed || fields.size() > layout.fields ||
        (fields.size() < layout.fields && !has_spare_fields)) {
        bad_input("the row is too {}: it has {} and needs {} (inputs: {})",
                  fields.size() < layout.fields ? "short" : "long", counted(fields.size(), "value"), layout.fields,
                  column_names(columns));
    }
    const bool semicolons = line.find(';') != std::string_view::npos;
    for (size_t column = 0; column < columns.size(); ++column) {
        at_place([&] { return "input " + columns[column].name; },
                 [&] {
                     std::string& field = fields[layout.field_of_column[column]];
                     const ValueType type = columns[column].type;
                     const bool is_float = info(type).kind == ValueKind::floating;
                     rows.set(row, column,
                              parse_value(with_point(std::move(field), is_float && semicolons), type, bare_hex));
                 });
    }
}

/// Nothing unless the line names every column.
std::optional<RowLayout> layout_of_header(std::string_view line, const std::vector<Column>& columns) {
    const auto has = [&](auto text) { return line.find(text) != std::string_view::npos; };
    const bool decimal_commas = has(';') && !has(',');
    const auto lined_up_by_tabs = has("\t\t");
    for (const char delimiter : {'\t', ';', ','}) {
        const std::vector<std::string> cells = split_cells(line, delimiter);
        const bool has_other_columns = cells.size() > columns.size() && !lined_up_by_tabs;
        if (const auto places = has_other_columns ? match_names(columns, cells) : std::nullopt) {
            return RowLayout{*places, cells.size(), decimal_commas, delimiter};
        }
    }
    const std::vector<std::string> fields = split_fields(line, all_separators);
    if (const auto places = match_names(columns, fields)) {
        return RowLayout{*places, fields.size(), decimal_commas, 0,
                         line.find_first_of("\t;,") == std::string_view::npos};
    }
    return std::nullopt;
}

class TextRowSource final : public RowSource {
public:
    TextRowSource(InputFile file, const std::vector<Column>& columns, bool bare_hex)
        : reader_(std::move(file)), bare_hex_(bare_hex), layout_(RowLayout::in_order(columns.size())) {
        find_header(columns);
        if (pending_.empty() && !read_line()) {
            bad_input("{} has no rows; write one a line, with a value for each of: {}", reader_.name(),
                      column_names(columns));
        }
    }

    RowBatch next(size_t most) override {
        auto lines = std::make_shared<Lines>();
        while (lines->numbers.size() < most && (!pending_.empty() || read_line())) {
            lines->text.append(pending_.front().text).append("\n");
            lines->numbers.push_back(pending_.front().number);
            pending_.pop_front();
        }
        return {lines->numbers.size(), [this, lines](Rows& rows) { fill(*lines, rows); }};
    }

private:
    struct Line {
        uint64_t number = 0;
        std::string text;
    };

    struct Lines {
        std::string text;
        std::vector<uint64_t> numbers;
    };

    /// Adds the next line that is not blank to `pending_`, without its comment.
    bool read_line() {
        for (std::string text; reader_.next(text);) {
            at_place([&] { return reader_.place(); }, [&] { refuse_spreadsheet_error(text); });
            if (!is_blank(text)) {
                text.resize(text.find('"') == std::string::npos ? std::min(text.find('#'), text.size()) : text.size());
                pending_.push_back({reader_.line_number(), std::move(text)});
                return true;
            }
        }
        return false;
    }

    /// Lines above a header are a title. Without a header they stay, to be refused as rows.
    void find_header(const std::vector<Column>& columns) {
        constexpr size_t longest_title = 10;
        while (!columns.empty() && pending_.size() <= longest_title && read_line()) {
            const std::string& text = pending_.back().text;
            const std::vector<std::string> fields = split_fields(text, all_separators);
            if (const auto layout =
                    at_place([&] { return reader_.place(); }, [&] { return layout_of_header(text, columns); })) {
                layout_ = *layout;
                pending_.clear();
                return;
            }
            if (!fields.empty() &&
                std::ranges::all_of(fields, [this](const std::string& field) { return is_number(field, bare_hex_); })) {
                break;
            }
        }
        if (!pending_.empty()) {
            refuse_wrong_header(columns, pending_.front());
        }
    }

    void refuse_wrong_header(const std::vector<Column>& columns, const Line& first) const {
        const std::vector<std::string> fields = split_fields(first.text, all_separators);
        const auto is_input = [&](const std::string& field) {
            return !is_number(field, bare_hex_) && find_column(columns, field);
        };
        if (std::ranges::any_of(fields, is_input)) {
            bad_input("{}, line {}: the header {} must name every input: {}", reader_.name(), first.number,
                      in_quotes(first.text), column_names(columns));
        }
    }

    void fill(const Lines& lines, Rows& rows) const {
        std::string_view rest = lines.text;
        for (size_t row = 0; row < lines.numbers.size(); ++row) {
            const std::string_view line = rest.substr(0, rest.find('\n'));
            rest.remove_prefix(line.size() + 1);
            at_place([&] { return fmt::format("{}, line {}", reader_.name(), lines.numbers[row]); },
                     [&] { parse_line(line, layout_, bare_hex_, rows, row); });
        }
    }

    TextReader reader_;
    bool bare_hex_;
    RowLayout layout_;
    std::deque<Line> pending_;
};

}  // namespace

bool is_number(const std::string& field, bool bare_hex) {
    for (const ValueType type : {ValueType::f64, ValueType::pred}) {
        try {
            parse_value(field, type, bare_hex);
            return true;
        } catch (const Error&) {
            // Try the next type.
        }
    }
    return false;
}

std::vector<std::string> fields_of_row(std::string_view line) {
    refuse_spreadsheet_error(line);
    const std::string_view values = trim(line.substr(0, line.find('#')));
    const bool has_other_separator = !values.empty() && values.find_first_of(";\t") < values.size() - 1 &&
                                     values.find(", ") == std::string_view::npos;
    std::vector<std::string> fields =
        split_fields(line, has_other_separator ? separators_beside_decimal_commas : all_separators);
    for (std::string& field : fields) {
        field = with_point(std::move(field), values.find(';') != std::string_view::npos);
    }
    return fields;
}

void parse_row(std::string_view line, bool bare_hex, Rows& rows, size_t row) {
    parse_line(plain_punctuation(line), RowLayout::in_order(rows.columns().size()), bare_hex, rows, row);
}

std::unique_ptr<RowSource> read_text_rows(InputFile file, const std::vector<Column>& columns, bool bare_hex) {
    return std::make_unique<TextRowSource>(std::move(file), columns, bare_hex);
}

std::optional<std::vector<size_t>> match_names(const std::vector<Column>& columns,
                                               const std::vector<std::string>& names) {
    std::vector<size_t> places;
    std::string repeated;
    for (const Column& column : columns) {
        const bool is_exact = std::ranges::count(names, column.name) != 0;
        const auto matches = [&](const std::string& name) {
            if (is_exact) {
                return name == column.name;
            }
            return lower_case(trim(name)) == lower_case(column.name) && !find_column(columns, name);
        };
        const auto found = std::ranges::find_if(names, matches);
        if (found == names.end()) {
            return std::nullopt;
        }
        repeated = std::ranges::count_if(names, matches) > 1 ? column.name : repeated;
        places.push_back(found - names.begin());
    }
    if (!repeated.empty()) {
        bad_input("two columns are named {}; rename or remove one", in_quotes(repeated));
    }
    return places;
}

}  // namespace assay
