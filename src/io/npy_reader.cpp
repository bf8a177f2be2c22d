#include "io/npy_reader.hpp"

#include <algorithm>
#include <utility>

#include "io/elements.hpp"
#include "io/row_layout.hpp"
#include "number/columns.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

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
            if (!fields_[column].other_contents.empty()) {
                bad_input("the type of field {} is {}; save an input as bool, an integer type or a float type",
                          in_quotes(fields_[column].name), fields_[column].other_contents);
            }
            check_elements(fields_[column].type, columns[column]);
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
                fill_column({fields_[column].type, piece.data(), header_.item_bytes, count}, column, first, rows, done);
            }
        }
    }

    void fill_from_records(std::span<const std::byte> records, uint64_t first, Rows& rows, size_t at) const {
        for (size_t column = 0; column < fields_.size(); ++column) {
            fill_column({fields_[column].type, records.data() + fields_[column].offset, row_bytes_,
                         records.size() / row_bytes_},
                        column, first, rows, at);
        }
    }

    /// `rows` starts at row `first` of the array, and the elements go to its row `at`.
    void fill_column(const Elements& elements, size_t column, uint64_t first, Rows& rows, size_t at) const {
        const Column& to = rows.columns()[column];
        convert_elements(elements, to.type, rows.bytes(column).subspan(at * info(to.type).bytes()), [&](size_t index) {
            return fmt::format("{}, row {}: input {}", file_.name(), first + at + index + 1, to.name);
        });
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
