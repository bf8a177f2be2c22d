#include "io/row_layout.hpp"

#include <algorithm>
#include <charconv>
#include <numeric>

#include "number/columns.hpp"
#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

constexpr size_t nowhere = std::string_view::npos;

bool has_semicolon_between_values(std::string_view record) {
    const std::string_view values = trim(record.substr(0, find_comment(record)));
    return !values.empty() && values.find(';') < values.size() - 1;
}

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

void require_closed_quotes(const CsvRecord& record) {
    if (record.ends_inside_quotes || record.has_stray_quote) {
        bad_input("a quote is not closed at the end of its cell; close it, and double any quote inside");
    }
}

/// Leaves out a label such as "columns:" and notes such as "(f32)".
std::string names_in(std::string_view comment) {
    comment.remove_prefix(std::min(comment.find_first_not_of("# "), comment.size()));
    const size_t colon = comment.find(": ");
    comment.remove_prefix(colon < comment.find_first_of(",;\t") ? colon + 1 : 0);
    std::string names;
    bool is_in_note = false;
    for (const char letter : comment) {
        is_in_note |= letter == '(' || letter == '[';
        names.append(is_in_note ? 0 : 1, letter);
        is_in_note &= letter != ')' && letter != ']';
    }
    return names;
}

}  // namespace

RowLayout RowLayout::in_order(size_t columns) {
    std::vector<size_t> places(columns);
    std::iota(places.begin(), places.end(), 0);
    return {std::move(places), columns};
}

std::optional<RowLayout> RowLayout::of_header(std::string_view line, const std::vector<Column>& columns) {
    const auto has = [&](auto text) { return line.find(text) != nowhere; };
    const auto layout_of = [&](const std::vector<std::string>& names) -> std::optional<RowLayout> {
        const std::optional<std::vector<size_t>> places = match_names(columns, names);
        if (!places) {
            return std::nullopt;
        }
        RowLayout layout(*places, names.size());
        layout.commas_ = has(';') && !has(',') ? Commas::mark_decimals : Commas::separate;
        return layout;
    };
    const bool is_lined_up_by_tabs = has("\t\t");
    for (const char delimiter : {'\t', ';', ','}) {
        // A name such as "case #" starts no comment.
        for (const std::string_view text : {line.substr(0, line.find(" # ")), line}) {
            const std::vector<std::string> cells = split_cells(text, delimiter).cells;
            if (auto layout = cells.size() > columns.size() && !is_lined_up_by_tabs ? layout_of(cells) : std::nullopt) {
                layout->delimiter_ = delimiter;
                return layout;
            }
        }
    }
    std::optional<RowLayout> layout = layout_of(split_fields(line).cells);
    if (layout) {
        layout->may_end_early_ = line.find_first_of("\t;,") == nowhere;
    }
    return layout;
}

std::optional<RowLayout> RowLayout::of_comment(std::string_view comment, std::string_view first_row,
                                               const std::vector<Column>& columns) {
    const std::string names = names_in(comment);
    const std::vector<std::string> all = split_fields(names).cells;
    const bool repeats_a_name =
        std::ranges::any_of(columns, [&](const Column& column) { return std::ranges::count(all, column.name) > 1; });
    const std::optional<RowLayout> layout = repeats_a_name ? std::nullopt : of_header(names, columns);
    return layout && layout->split(first_row).cells.size() == layout->fields_ ? layout : std::nullopt;
}

bool RowLayout::is_input(size_t field) const {
    return std::ranges::count(field_of_column_, field) != 0;
}

bool RowLayout::has_cells(std::string_view record) const {
    return delimiter_ != 0 && record.find(delimiter_) != nowhere;
}

size_t RowLayout::needed_fields() const {
    return field_of_column_.empty() ? 0 : *std::ranges::max_element(field_of_column_) + 1;
}

bool RowLayout::is_labelled_row(std::string_view line) const {
    line = trim(line);
    if (is_input(0) || line.size() < 2 || line[1] == ' ' || needed_fields() == 0) {
        return false;
    }
    const size_t cells = has_cells(line) ? split_cells(line, delimiter_).cells.size()
                                         : split_fields(line.substr(1), commas_).cells.size();
    return cells >= needed_fields() && (has_cells(line) || cells == fields_);
}

CsvRecord RowLayout::split(std::string_view record) const {
    if (has_cells(record)) {
        CsvRecord found = split_cells(record, delimiter_);
        for (size_t field = 0; field < found.cells.size(); ++field) {
            std::string& cell = found.cells[field];
            const bool may_have_comment = field + 1 >= fields_ || (is_input(field) && !cell.starts_with('#'));
            if (const size_t comment = may_have_comment ? find_comment(cell) : nowhere;
                comment != nowhere && comment != 0) {
                cell = std::string(trim(cell.substr(0, comment)));
                found.cells.resize(field + 1);
            }
        }
        return found;
    }
    const std::string_view values = trim(record).starts_with('#') && !is_input(0) ? trim(record).substr(1) : record;
    CsvRecord found = split_fields(values, commas_);
    const std::string_view before_comment = trim(values.substr(0, find_comment(values)));
    if (found.cells.size() > fields_ && before_comment.find_first_of(";\t") < before_comment.size() - 1) {
        return split_fields(values, Commas::mark_decimals);
    }
    return found;
}

void RowLayout::note_marks(std::string_view record, DecimalMarks& marks) const {
    const bool has_other_delimiter = delimiter_ != 0 && delimiter_ != ';';
    if (record.find(';') == nowhere || has_other_delimiter || !has_semicolon_between_values(record)) {
        return;
    }
    const std::vector<std::string> cells = split(record).cells;
    for (const size_t field : field_of_column_) {
        marks.note(field < cells.size() ? cells[field] : std::string());
    }
}

void RowLayout::parse(std::string_view record, bool bare_hex, Rows& rows, size_t row) const {
    const std::vector<Column>& columns = rows.columns();
    if (!bare_hex && fields_ == columns.size() && std::ranges::is_sorted(field_of_column_) &&
        parse_plain_line(record, rows, row)) {
        return;
    }
    CsvRecord found = split(record);
    require_closed_quotes(found);
    std::vector<std::string>& fields = found.cells;
    const bool has_spare_fields = needed_fields() < fields_ && (has_cells(record) || may_end_early_);
    if (fields.size() < needed_fields() || fields.size() > fields_ || (fields.size() < fields_ && !has_spare_fields)) {
        refuse_spreadsheet_error(record.substr(std::min(record.find('#'), record.size())));
        bad_input("the row is too {}: it has {} and needs {} (inputs: {})", fields.size() < fields_ ? "short" : "long",
                  counted(fields.size(), "value"), fields_, column_names(columns));
    }
    const bool semicolons = record.substr(0, find_comment(record)).find(';') != nowhere || delimiter_ == ';';
    for (size_t column = 0; column < columns.size(); ++column) {
        const auto set = [&] {
            std::string& field = fields[field_of_column_[column]];
            refuse_spreadsheet_error(field);
            const ValueType type = columns[column].type;
            const bool is_float = info(type).kind == ValueKind::floating;
            rows.set(row, column, parse_value(with_point(std::move(field), is_float && semicolons), type, bare_hex));
        };
        at_place([&] { return "input " + columns[column].name; }, set);
    }
}

void refuse_spreadsheet_error(std::string_view text) {
    if (!text.starts_with('#')) {
        return;
    }
    // Such as #DIV/0!, #NAME? and #N/A, in any language.
    const std::string_view word = text.substr(0, text.find_first_of(" \t,;\""));
    const bool is_in_capitals = word.size() > 2 && std::isupper(static_cast<unsigned char>(word[1])) != 0 &&
                                std::ranges::none_of(word, [](unsigned char letter) { return std::islower(letter); });
    const bool is_whole_cell =
        word.size() == text.size() || text[word.size()] != ' ' || is_number(std::string(words(text).back()));
    const bool is_missing_value = word == "#N/A" || word == "#NV" || word == "#N/D" || word == "#N/B";
    if (is_missing_value || (is_in_capitals && is_whole_cell && (word.ends_with('!') || word.ends_with('?')))) {
        bad_input("{} is a spreadsheet's error, not a number; correct that cell", word);
    }
}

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

std::vector<std::string> fields_of_row(std::string_view line, DecimalMarks& marks) {
    const size_t comment = std::min(find_comment(line), line.size());
    refuse_spreadsheet_error(line.substr(comment));
    const std::string_view values = trim(line.substr(0, comment));
    const bool has_other_separator =
        !values.empty() && values.find_first_of(";\t") < values.size() - 1 && values.find(", ") == nowhere;
    CsvRecord found = split_fields(line, has_other_separator ? Commas::mark_decimals : Commas::separate);
    require_closed_quotes(found);
    for (std::string& field : found.cells) {
        refuse_spreadsheet_error(field);
        if (field.find_first_of("+-0123456789") == 0 && has_semicolon_between_values(line)) {
            marks.note(field);
        }
        field = with_point(std::move(field), values.find(';') != nowhere);
    }
    return std::move(found.cells);
}

void parse_row(std::string_view line, bool bare_hex, Rows& rows, size_t row) {
    RowLayout::in_order(rows.columns().size()).parse(plain_punctuation(line), bare_hex, rows, row);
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
