#include "io/matrix.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <filesystem>

#include "io/npy_header.hpp"
#include "io/npy_reader.hpp"
#include "io/row_layout.hpp"
#include "number/float_format.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"
#include "support/text_reader.hpp"

namespace assay {
namespace {

constexpr size_t largest_text_bytes = size_t{256} << 20;

class MatrixReader {
public:
    MatrixReader(ValueType type, const std::string& name) : matrix_{type}, name_(name) {}

    void read_array(const std::string& path) {
        InputFile file(path);
        const NpyHeader header = at_place([&] { return file.name(); }, [&] { return read_npy_header(file); });
        if (header.shape.size() != 2 || header.is_structured) {
            bad_input("{} has the shape ({}), and a matrix needs two dimensions of plain numbers", path,
                      fmt::join(header.shape, ", "));
        }
        set_shape(header.shape[0], header.shape[1]);
        add_array(header.fields.front().type,
                  [&](Rows& rows) { read_npy_rows(InputFile(path), rows.columns())->next(rows.size()).fill(rows); });
    }

    void read_given(const GivenValues& values, size_t rows, size_t columns) {
        set_shape(rows, columns);
        if (const auto* texts = std::get_if<std::vector<std::string>>(&values)) {
            for (size_t index = 0; index < texts->size(); ++index) {
                at_place([&] { return fmt::format("[{},{}]", index / columns, index % columns); },
                         [&] { add_text((*texts)[index]); });
            }
            return;
        }
        const Elements all = std::get<Elements>(values);
        add_array(all.type, [&](Rows& filled) {
            for (size_t column = 0; column < columns; ++column) {
                fill_column(Elements{all.type, all.first + column * all.stride, columns * all.stride, rows}, 0, filled,
                            column);
            }
        });
    }

    /// Lines above the first number are a title or a header.
    void read_lines(std::string_view text, std::string_view unit) {
        size_t number = 0;
        for (const std::string_view line : split(text, '\n')) {
            ++number;
            at_place([&] { return fmt::format("{} {}", unit, number); }, [&] { take(fields_of_row(line, marks_)); });
        }
        marks_.finish();
        set_shape(matrix_.rows, matrix_.columns);
    }

    Matrix finish(std::vector<std::string>& warnings) {
        if (skipped_ != 0) {
            warnings.push_back(fmt::format("{}: {} taken as a title or header", name_, counted(skipped_, "line")));
        }
        if (rounded_ != 0) {
            warnings.push_back(fmt::format("{}: {} rounded to {}; the first, {}", name_, counted(rounded_, "value"),
                                           info(matrix_.type).name, first_rounded_));
        }
        return std::move(matrix_);
    }

private:
    [[nodiscard]] bool is_narrow_float() const {
        return info(matrix_.type).kind == ValueKind::floating && matrix_.type != ValueType::f64;
    }

    [[nodiscard]] std::vector<Column> columns_of(ValueType type) const {
        std::vector<Column> columns;
        while (columns.size() < matrix_.columns) {
            columns.push_back({fmt::format("column {}", columns.size()), type});
        }
        return columns;
    }

    void set_shape(size_t rows, size_t columns) {
        if (rows == 0 || columns == 0) {
            bad_input("it has no numbers; name a file, or write it like '1 2; 3 4'");
        }
        if (std::max(rows, columns) > Matrix::longest_side) {
            bad_input("it is over the limit of {} rows and columns", with_commas(Matrix::longest_side));
        }
        matrix_.rows = rows;
        matrix_.columns = columns;
    }

    /// A line above the rows with words and numbers is a title, unless it could be the first row with a slip in it.
    bool is_above_the_rows(const std::vector<std::string>& fields) {
        const auto numbers_in = [](const std::vector<std::string>& line) -> size_t {
            return std::ranges::count_if(line, [](const std::string& field) { return is_number(field); });
        };
        const auto starts_like_number = [](const std::string& field) {
            return field.find_first_of("+-0123456789") == 0;
        };
        if (!fields.empty() && std::ranges::all_of(fields, starts_like_number) && doubtful_title_.empty()) {
            return false;
        }
        const bool has_numbers = numbers_in(fields) != 0;
        if (!has_numbers ||
            (!is_number(fields.front()) && std::isalpha(static_cast<unsigned char>(fields.front()[0])) != 0)) {
            skipped_ += fields.empty() ? 0 : 1;
            doubtful_title_ = has_numbers ? fields : std::vector<std::string>();
            return true;
        }
        if (!doubtful_title_.empty() &&
            (doubtful_title_.size() == fields.size() || numbers_in(doubtful_title_) + 1 >= fields.size())) {
            bad_input(
                "the line above starts with {}, and could be a title or a row; correct it, or leave a line empty below "
                "it",
                in_quotes(doubtful_title_.front()));
        }
        return false;
    }

    void take(const std::vector<std::string>& fields) {
        if ((matrix_.rows == 0 && is_above_the_rows(fields)) || fields.empty()) {
            return;
        }
        if (matrix_.rows != 0 && fields.size() != matrix_.columns) {
            bad_input("it has {}, and the rows above have {}", counted(fields.size(), "value"), matrix_.columns);
        }
        set_shape(matrix_.rows + 1, fields.size());
        for (const std::string& field : fields) {
            add_text(field);
        }
    }

    void add_text(const std::string& field) {
        const std::string lower = lower_case(field);
        const bool is_bits =
            lower.size() > 1 && lower[0] == '0' && std::isalpha(lower[1]) != 0 && lower.find('p') == std::string::npos;
        const uint64_t bits = parse_value(field, matrix_.type);
        add(bits, is_narrow_float() && !is_bits && lower.find("nan") == std::string::npos
                      ? std::optional(parse_value(field, ValueType::f64))
                      : std::nullopt);
    }

    /// `fill` sets rows of the matrix's shape, in the type of their columns.
    void add_array(NpyType from, const std::function<void(Rows&)>& fill) {
        const auto read_as = [&](ValueType type) {
            Rows rows(columns_of(type), matrix_.rows);
            fill(rows);
            return rows;
        };
        const Rows bits = read_as(matrix_.type);
        const bool may_round = is_narrow_float() && (from.kind == 'f' || from.kind == 'i');
        const Rows exact = may_round ? read_as(ValueType::f64) : Rows();
        for (size_t row = 0; row < matrix_.rows; ++row) {
            for (size_t column = 0; column < matrix_.columns; ++column) {
                add(bits.get(row, column), may_round ? std::optional(exact.get(row, column)) : std::nullopt);
            }
        }
    }

    void add(uint64_t bits, std::optional<uint64_t> exact) {
        if (exact && !f64_format.is_nan(*exact) &&
            to_double(float_format(matrix_.type), bits) != to_double(f64_format, *exact) && rounded_++ == 0) {
            first_rounded_ =
                fmt::format("{} at [{},{}], became {}", format_value(*exact, ValueType::f64),
                            matrix_.elements.size() / matrix_.columns, matrix_.elements.size() % matrix_.columns,
                            to_double(float_format(matrix_.type), bits));
        }
        matrix_.elements.push_back(bits);
    }

    Matrix matrix_;
    const std::string& name_;
    std::vector<std::string> doubtful_title_;
    DecimalMarks marks_;
    size_t skipped_ = 0;
    size_t rounded_ = 0;
    std::string first_rounded_;
};

/// A semicolon or a closing bracket ends a row.
std::string as_lines(std::string text) {
    for (size_t at = 0; at < text.size(); ++at) {
        if (const size_t next = text.find_first_not_of(" \n", at + 1);
            text[at] == ']' && next != std::string::npos && text[next] == ',') {
            text[next] = ' ';
        }
        text[at] = text[at] == ';' || text[at] == ']' ? '\n' : (text[at] == '[' ? ' ' : text[at]);
    }
    return text;
}

bool names_a_file(const std::string& argument) {
    std::error_code ignored;
    const std::string extension = lower_case(std::filesystem::path(argument).extension().string());
    return argument.starts_with('@') || argument == "-" || extension == ".npy" || extension == ".csv" ||
           extension == ".txt" || (!is_number(argument) && std::filesystem::exists(argument, ignored));
}

}  // namespace

Matrix read_matrix(const std::string& argument, ValueType type, const std::string& name,
                   std::vector<std::string>& warnings) {
    MatrixReader reader(type, name);
    const auto read = [&] {
        if (!names_a_file(argument)) {
            return reader.read_lines(as_lines(plain_punctuation(argument)), "row");
        }
        const std::string path = argument.substr(argument.starts_with('@') ? 1 : 0);
        if (InputFile file(path); file.size() && path != "-" && is_npy(file)) {
            return reader.read_array(path);
        }
        const std::string text = read_text_file(path, largest_text_bytes);
        if (const std::string_view all = trim(text); all.find('\n') == std::string::npos &&
                                                     all.find(',') != std::string::npos &&
                                                     all.find(';') < all.size() - 1) {
            bad_input(
                "{} is one line with commas and semicolons, so either could end a value; write a row a line, with "
                "decimal points",
                path);
        }
        reader.read_lines(text, path + ", line");
    };
    at_place([&]() -> const std::string& { return name; }, read);
    return reader.finish(warnings);
}

Matrix read_matrix(const GivenMatrix& given, ValueType type, const std::string& name,
                   std::vector<std::string>& warnings) {
    MatrixReader reader(type, name);
    at_place([&]() -> const std::string& { return name; },
             [&] { reader.read_given(given.values, given.rows, given.columns); });
    return reader.finish(warnings);
}

std::vector<std::byte> Matrix::bytes() const {
    const size_t width = info(type).bytes();
    std::vector<std::byte> packed(elements.size() * width);
    for (size_t index = 0; index < elements.size(); ++index) {
        std::memcpy(&packed[index * width], &elements[index], width);
    }
    return packed;
}

std::string matrix_as_npy(const Matrix& matrix) {
    const NpyType type = NpyType::of(matrix.type);
    return format_npy_header({.fields = {{"", type}}, .item_bytes = type.bytes, .shape = {matrix.rows, matrix.columns}})
        .append(as_text(matrix.bytes()));
}

}  // namespace assay
