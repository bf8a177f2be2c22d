#include "io/npy_reader.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "io/npy_header.hpp"
#include "io/text_rows.hpp"
#include "number/columns.hpp"
#include "number/float_format.hpp"
#include "support/fail.hpp"
#include "support/simd.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

/// Whether the array's elements are the column's bits as they stand.
bool holds_bits(NpyType from, ValueType to) {
    const TypeInfo& type = info(to);
    if (from.bytes != type.bytes() || to == ValueType::pred) {
        return false;
    }
    return from.kind == 'u' || from.kind == 'V' || type.kind == ValueKind::untyped || from.kind == NpyType::of(to).kind;
}

uint64_t convert_value(uint64_t bits, NpyType from, ValueType to) {
    if (from.kind != 'f') {
        const bool is_signed = from.kind == 'i';
        return parse_value(is_signed ? std::to_string(sign_extend(bits, from.bytes * 8)) : std::to_string(bits), to);
    }
    const FloatFormat format = float_format(*find_type(ValueKind::floating, from.bytes * 8));
    if (!format.is_finite(bits)) {
        return parse_value(
            fmt::format("{}{}", format.is_negative(bits) ? "-" : "", format.is_nan(bits) ? "nan" : "inf"), to);
    }
    if (to == ValueType::f32 || to == ValueType::f64 || to == ValueType::f16 || to == ValueType::bf16) {
        const uint64_t rounded = round_to_format(float_format(to), unpack(format, bits), Rounding::nearest_even);
        if (float_format(to).is_finite(rounded)) {
            return rounded;
        }
    }
    return parse_value(fmt::format("{:a}", to_double(format, bits)), to);
}

template <typename Word>
void gather(Word* to, const std::byte* from, size_t stride, size_t count) {
    const auto copy = [&](auto step) {
        vectorised(
            [step](Word* out, const std::byte* in, size_t rows) {
                ASSAY_INDEPENDENT_LANES
                for (size_t row = 0; row < rows; ++row) {
                    out[row] = load<Word>(in + row * step);
                }
            },
            to, from, count);
    };
    // With a constant stride the compiler uses shuffles.
    switch (stride % sizeof(Word) == 0 ? stride / sizeof(Word) : 0) {
        case 1: return copy(std::integral_constant<size_t, sizeof(Word)>());
        case 2: return copy(std::integral_constant<size_t, 2 * sizeof(Word)>());
        case 3: return copy(std::integral_constant<size_t, 3 * sizeof(Word)>());
        default: return copy(stride);
    }
}

class NpyRowSource final : public RowSource {
public:
    NpyRowSource(InputFile file, const std::vector<Column>& columns) : file_(std::move(file)) {
        at_place([&] { return file_.name(); },
                 [&] {
                     header_ = read_npy_header(file_);
                     lay_out(columns);
                     check_types(columns);
                     check_size();
                 });
    }

    RowBatch next(size_t most) override {
        const uint64_t first = std::exchange(position_, std::min(rows_, position_ + most));
        const size_t count = position_ - first;
        if (is_regular_) {
            return {count, [this, first](Rows& rows) { read_and_fill(first, rows); }};
        }
        auto records = std::make_shared<std::vector<std::byte>>(count * row_bytes_);
        require_all(file_.read(*records) == records->size());
        return {count, [this, first, records](Rows& rows) { fill_from_records(*records, first, rows, 0); }};
    }

    [[nodiscard]] uint64_t size() const override { return rows_; }

private:
    static constexpr size_t longest_row_bytes = size_t{16} << 10;

    void lay_out(const std::vector<Column>& columns) {
        const std::vector<uint64_t>& shape = header_.shape;
        rows_ = shape.empty() ? 1 : shape[0];
        const uint64_t width = shape.size() > 1 ? shape[1] : 1;
        if (shape.size() > 2 || width != (header_.is_structured ? 1 : columns.size())) {
            bad_input("the array's shape is ({}), and needs to be (rows, {}) for inputs {}", fmt::join(shape, ", "),
                      columns.size(), column_names(columns));
        }
        row_bytes_ = width * header_.item_bytes;
        by_columns_ = header_.fortran_order && width > 1;
        if (!header_.is_structured) {
            for (size_t column = 0; column < columns.size(); ++column) {
                fields_.push_back({"", header_.fields[0].type, column * header_.item_bytes});
            }
            return;
        }
        std::vector<std::string> names;
        for (const NpyHeader::Field& field : header_.fields) {
            names.push_back(field.name);
        }
        const std::optional<std::vector<size_t>> places = match_names(columns, names);
        if (!places) {
            bad_input("the array's fields are {}, and must include the inputs: {}",
                      in_quotes(fmt::format("{}", fmt::join(names, ", "))), column_names(columns));
        }
        for (const size_t place : *places) {
            fields_.push_back(header_.fields[place]);
        }
    }

    void check_types(const std::vector<Column>& columns) const {
        for (size_t column = 0; column < columns.size(); ++column) {
            const NpyType from = fields_[column].type;
            const TypeInfo& to = info(columns[column].type);
            const bool may_be_bits = from.kind == 'V' || (from.kind == 'u' && to.kind == ValueKind::floating);
            const bool is_unclear = may_be_bits || to.elements > 1 || (from.kind == 'f' && from.bytes == 1);
            if (is_unclear && !holds_bits(from, columns[column].type)) {
                bad_input("{} could be bits or values for input {}, which is {}; save it as {}", from.text(),
                          columns[column].name, to.name, NpyType::of(columns[column].type).text());
            }
        }
    }

    void check_size() {
        const std::optional<uint64_t> size = file_.size();
        is_regular_ = size.has_value();
        if (rows_ == 0 || row_bytes_ == 0) {
            bad_input("the array is empty; it needs at least one row");
        }
        if (row_bytes_ > longest_row_bytes) {
            bad_input("a row of the array is longer than the limit of 16 KiB; save only the inputs");
        }
        if (size && (*size - header_.data_offset) / row_bytes_ < rows_) {
            bad_input("the file is cut short: it has {} of its {}; save it again",
                      with_commas((*size - header_.data_offset) / row_bytes_), counted(rows_, "row"));
        }
        if (by_columns_ && !size) {
            bad_input("an array in Fortran order cannot come through a pipe; name its file");
        }
    }

    void require_all(bool was_read) const {
        if (!was_read) {
            bad_input("{}: the file is cut short of its {}; save it again", file_.name(), counted(rows_, "row"));
        }
    }

    /// Reads in pieces that stay in the processor's cache.
    void read_and_fill(uint64_t first, Rows& rows) const {
        constexpr size_t piece_bytes = size_t{256} << 10;
        const size_t piece_rows = piece_bytes / row_bytes_;
        std::vector<std::byte> buffer(std::min(piece_rows, rows.size()) * row_bytes_);
        for (size_t done = 0; done < rows.size(); done += piece_rows) {
            const size_t count = std::min(piece_rows, rows.size() - done);
            const std::span piece = std::span(buffer).first(count * (by_columns_ ? header_.item_bytes : row_bytes_));
            if (!by_columns_) {
                require_all(file_.read_at(header_.data_offset + (first + done) * row_bytes_, piece) == piece.size());
                fill_from_records(piece, first, rows, done);
                continue;
            }
            for (size_t column = 0; column < fields_.size(); ++column) {
                const uint64_t item = column * rows_ + first + done;
                require_all(file_.read_at(header_.data_offset + item * header_.item_bytes, piece) == piece.size());
                fill_column({piece.data(), header_.item_bytes, count}, column, first, rows, done);
            }
        }
    }

    struct Elements {
        const std::byte* first;
        size_t stride;
        size_t count;
    };

    void fill_from_records(std::span<const std::byte> records, uint64_t first, Rows& rows, size_t at) const {
        for (size_t column = 0; column < fields_.size(); ++column) {
            fill_column({records.data() + fields_[column].offset, row_bytes_, records.size() / row_bytes_}, column,
                        first, rows, at);
        }
    }

    /// `rows` starts at row `first` of the array, and the elements go to its row `at`.
    void fill_column(Elements elements, size_t column, uint64_t first, Rows& rows, size_t at) const {
        const NpyType from = fields_[column].type;
        const Column& to = rows.columns()[column];
        const bool is_bits = holds_bits(from, to.type);
        if (is_bits && !from.big_endian) {
            with_word_type(from.bytes, [&]<typename Word>(Word) {
                gather(rows.as<Word>(column).data() + at, elements.first, elements.stride, elements.count);
            });
            return;
        }
        for (size_t index = 0; index < elements.count; ++index) {
            uint64_t bits = 0;
            std::memcpy(&bits, elements.first + index * elements.stride, from.bytes);
            bits = from.big_endian ? __builtin_bswap64(bits) >> (64 - 8 * from.bytes) : bits;
            at_place([&] { return fmt::format("{}, row {}: input {}", file_.name(), first + at + index + 1, to.name); },
                     [&] { rows.set(at + index, column, is_bits ? bits : convert_value(bits, from, to.type)); });
        }
    }

    InputFile file_;
    NpyHeader header_;
    std::vector<NpyHeader::Field> fields_;  // One for each column.
    uint64_t rows_ = 0;
    size_t row_bytes_ = 0;
    bool by_columns_ = false;
    bool is_regular_ = false;
    uint64_t position_ = 0;
};

}  // namespace

bool is_npy(InputFile& file) {
    return file.peek(npy_magic.size()) == npy_magic;
}

std::unique_ptr<RowSource> read_npy_rows(InputFile file, const std::vector<Column>& columns) {
    return std::make_unique<NpyRowSource>(std::move(file), columns);
}

}  // namespace assay
