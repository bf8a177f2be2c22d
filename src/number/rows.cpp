#include "assay/rows.hpp"

#include <algorithm>

#include "number/columns.hpp"
#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay {

std::vector<size_t> column_starts(const std::vector<Column>& columns) {
    std::vector<size_t> starts(columns.size() + 1);
    for (const unsigned width : {8U, 4U, 2U, 1U}) {
        for (size_t index = 0; index < columns.size(); ++index) {
            if (info(columns[index].type).bytes() == width) {
                starts[index] = starts.back();
                starts.back() += width;
            }
        }
    }
    return starts;
}

std::optional<size_t> find_column(const std::vector<Column>& columns, std::string_view name) {
    const auto found = std::ranges::find(columns, name, &Column::name);
    return found == columns.end() ? std::nullopt : std::optional<size_t>(found - columns.begin());
}

size_t input_named(const std::vector<Column>& inputs, std::string_view name) {
    const std::optional<size_t> found = find_column(inputs, name);
    if (!found) {
        bad_input("there is no input {}; the inputs are: {}", in_quotes(name), column_names(inputs));
    }
    return *found;
}

bool same_widths(const std::vector<Column>& a, const std::vector<Column>& b) {
    const auto width = [](const Column& column) { return info(column.type).bits; };
    return std::ranges::equal(a, b, {}, width, width);
}

std::string column_names(const std::vector<Column>& columns) {
    std::string text;
    for (const Column& column : columns) {
        text += (text.empty() ? "" : ", ") + column.name;
    }
    return text.empty() ? "none" : text;
}

Rows::Rows(std::vector<Column> columns, size_t count, size_t padding_multiple)
    : columns_(std::move(columns)),
      starts_(column_starts(columns_)),
      padding_multiple_(std::max<size_t>(padding_multiple, 1)) {
    reset(count);
}

void Rows::reset(size_t count) {
    count_ = count;
    padded_count_ = round_up(count, padding_multiple_);
    storage_.resize(starts_.empty() ? 0 : padded_count_ * starts_.back());
    for (size_t column = 0; column < columns_.size(); ++column) {
        const std::span<std::byte> filled = bytes(column);
        std::fill_n(filled.data() + filled.size(), (padded_count_ - count) * info(columns_[column].type).bytes(),
                    std::byte{});
    }
}

std::span<std::byte> Rows::bytes(size_t column) {
    return storage().subspan(starts_.at(column) * padded_count_, count_ * info(columns_.at(column).type).bytes());
}

std::span<const std::byte> Rows::bytes(size_t column) const {
    return const_cast<Rows*>(this)->bytes(column);
}

uint64_t Rows::get(size_t row, size_t column) const {
    return with_word_type(info(columns_.at(column).type).bytes(), [&]<typename Word>(Word) -> uint64_t {
        return load<Word>(&bytes(column)[row * sizeof(Word)]);
    });
}

void Rows::set(size_t row, size_t column, uint64_t bits) {
    with_word_type(info(columns_.at(column).type).bytes(),
                   [&]<typename Word>(Word) { store(&bytes(column)[row * sizeof(Word)], static_cast<Word>(bits)); });
}

std::vector<uint64_t> Rows::row(size_t index) const {
    std::vector<uint64_t> values(columns_.size());
    for (size_t column = 0; column < values.size(); ++column) {
        values[column] = get(index, column);
    }
    return values;
}

void Rows::require_width(size_t column, size_t width) const {
    const TypeInfo& type = info(columns_.at(column).type);
    if (type.bytes() != width) {
        bad_input("column {} is {} and cannot be viewed as values of {}", in_quotes(columns_[column].name), type.name,
                  counted(width, "byte"));
    }
}

}  // namespace assay
