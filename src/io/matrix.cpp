#include "io/matrix.hpp"

#include <cstring>

#include "io/npy_header.hpp"
#include "support/bits.hpp"

namespace assay {

Matrix::Matrix(ValueType element_type, size_t height, size_t width)
    : type(element_type),
      rows(height),
      columns(width),
      element_bytes_(info(type).bytes()),
      own_(rows * columns * element_bytes_) {}

Matrix::Matrix(ValueType element_type, size_t height, size_t width, std::shared_ptr<const MappedFile> file,
               size_t offset)
    : type(element_type),
      rows(height),
      columns(width),
      element_bytes_(info(type).bytes()),
      file_(std::move(file)),
      mapped_(std::as_bytes(std::span(file_->bytes())).subspan(offset, rows * columns * element_bytes_)) {}

std::span<const std::byte> Matrix::bytes() const {
    return file_ ? mapped_ : own_;
}

std::span<std::byte> Matrix::row_bytes(size_t row) {
    return std::span(own_).subspan(row * columns * element_bytes_, columns * element_bytes_);
}

uint64_t Matrix::at(size_t row, size_t column) const {
    if (row >= rows || column >= columns) {
        return 0;
    }
    const std::byte* const element = &bytes()[(row * columns + column) * element_bytes_];
    uint64_t bits = 0;
    with_word_type(element_bytes_, [&]<typename Word>(Word) { bits = load<Word>(element); });
    return bits;
}

void Matrix::set(size_t row, size_t column, uint64_t bits) {
    std::memcpy(&row_bytes(row)[column * element_bytes_], &bits, element_bytes_);
}

void Matrix::append(std::span<const std::byte> more_rows) {
    own_.insert(own_.end(), more_rows.begin(), more_rows.end());
    rows += more_rows.size() / (columns * element_bytes_);
}

std::string npy_header_for(ValueType type, size_t rows, size_t columns) {
    const NpyType stored = NpyType::of(type);
    return format_npy_header({.fields = {{"", stored}}, .item_bytes = stored.bytes, .shape = {rows, columns}});
}

}  // namespace assay
