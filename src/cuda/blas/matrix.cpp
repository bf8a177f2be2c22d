#include "cuda/blas/matrix.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "cuda/state/emulation.hpp"
#include "number/lane_float.hpp"
#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::libcuda {
namespace {

template <typename Integer>
Integer saturated(double value) {
    using Limits = std::numeric_limits<Integer>;
    return static_cast<Integer>(std::clamp<double>(std::nearbyint(value), Limits::min(), Limits::max()));
}

}  // namespace

size_t bytes_of(DataType type) {
    switch (type) {
        case DataType::s8:
        case DataType::e4m3:
        case DataType::e5m2: return 1;
        case DataType::f16:
        case DataType::bf16: return 2;
        case DataType::f32:
        case DataType::s32: return 4;
        case DataType::f64:
        case DataType::complex_f32: return 8;
        case DataType::complex_f64: return 16;
    }
    unsupported("the stand-in for cuBLAS lacks type {} of cudaDataType", static_cast<int>(type));
}

bool is_complex(DataType type) {
    return type == DataType::complex_f32 || type == DataType::complex_f64;
}

std::optional<FloatFormat> narrow_format_of(DataType type) {
    switch (type) {
        case DataType::f16: return f16_format;
        case DataType::bf16: return bf16_format;
        case DataType::e4m3: return e4m3_format;
        case DataType::e5m2: return e5m2_format;
        default: return std::nullopt;
    }
}

Number number_at(DataType type, const void* place) {
    switch (type) {
        case DataType::f32: return load<float>(place);
        case DataType::f64: return load<double>(place);
        case DataType::s8: return load<int8_t>(place);
        case DataType::s32: return load<int32_t>(place);
        case DataType::complex_f32: return load<std::complex<float>>(place);
        case DataType::complex_f64: return load<Number>(place);
        default:
            return to_double(narrow_format_of(type).value(),
                             bytes_of(type) == 1 ? load<uint8_t>(place) : load<uint16_t>(place));
    }
}

StatedMatrix StatedMatrix::after(int operation) const {
    constexpr int conjugate_transpose = 2;
    if (operation < 0 || operation > conjugate_transpose) {
        bad_input("{} is not a cublasOperation_t", operation);
    }
    StatedMatrix changed = *this;
    changed.is_conjugated = operation == conjugate_transpose;
    if (operation != 0) {
        std::swap(changed.row_step, changed.column_step);
    }
    return changed;
}

MatrixView::MatrixView(const StatedMatrix& stated, int64_t batch, int64_t rows, int64_t columns)
    : stated_(stated), rows_(rows), columns_(columns), element_bytes_(static_cast<int64_t>(bytes_of(stated.type))) {
    if (rows == 0 || columns == 0) {
        return;
    }
    const auto reach = [](uint64_t address, uint64_t bytes) {
        try {
            return model_memory()->reach(address, bytes);
        } catch (const Error&) {
            fail(Status::illegal_address,
                 "an operand of {} at address {:#x} is not within one allocation; check the sizes and leading "
                 "dimensions",
                 counted(bytes, "byte"), address);
        }
    };
    const uint64_t address = stated.is_listed
                                 ? load<uint64_t>(reach(stated.address + batch * sizeof(uint64_t), sizeof(uint64_t)))
                                 : stated.address + batch * stated.batch_step * element_bytes_;
    const int64_t down = (rows - 1) * stated.row_step * element_bytes_;
    const int64_t across = (columns - 1) * stated.column_step * element_bytes_;
    const int64_t lowest = std::min<int64_t>(down, 0) + std::min<int64_t>(across, 0);
    start_ = reach(address + lowest, std::abs(down) + std::abs(across) + element_bytes_) - lowest;
    address_ = address;
}

void MatrixView::list_in(std::vector<ReachedRows>& reached, bool is_written) const {
    struct Side {
        int64_t step;
        int64_t count;
    };
    if (start_ == nullptr) {
        return;
    }
    uint64_t lowest = address_;
    const auto side_of = [&](int64_t step, int64_t count) {
        lowest += std::min<int64_t>(step, 0) * (count - 1) * element_bytes_;
        return step == 0 || count == 1 ? Side{1, 1} : Side{std::abs(step), count};
    };
    std::array sides = {side_of(stated_.row_step, rows_), side_of(stated_.column_step, columns_)};
    std::ranges::sort(sides, {}, [](Side side) { return std::pair(side.step, side.count); });
    const auto [near, far] = sides;
    const auto bytes = [&](int64_t elements) { return static_cast<size_t>(elements * element_bytes_); };
    if (near.step == 1 && far.step == near.count) {
        reached.push_back({lowest, 0, {bytes(near.count * far.count), 1}, is_written});
    } else if (near.step == 1) {
        reached.push_back({lowest, bytes(far.step), {bytes(near.count), static_cast<size_t>(far.count)}, is_written});
    } else {
        for (int64_t index = 0; index < far.count; ++index) {
            reached.push_back({lowest + bytes(index * far.step),
                               bytes(near.step),
                               {bytes(1), static_cast<size_t>(near.count)},
                               is_written});
        }
    }
}

Number MatrixView::get(int64_t row, int64_t column) const {
    const Number value = number_at(stated_.type, at(row, column));
    return stated_.is_conjugated ? std::conj(value) : value;
}

uint64_t MatrixView::bits(int64_t row, int64_t column) const {
    return element_bytes_ == 1 ? load<uint8_t>(at(row, column)) : load<uint16_t>(at(row, column));
}

void MatrixView::set(int64_t row, int64_t column, Number value) const {
    std::byte* const place = at(row, column);
    switch (stated_.type) {
        case DataType::f32: return store(place, static_cast<float>(value.real()));
        case DataType::f64: return store(place, value.real());
        case DataType::s8: return store(place, saturated<int8_t>(value.real()));
        case DataType::s32: return store(place, saturated<int32_t>(value.real()));
        case DataType::complex_f32: return store(place, std::complex<float>(value));
        case DataType::complex_f64: return store(place, value);
        default:
            const Narrowing<uint64_t> narrow(narrow_format_of(stated_.type).value(), Rounding::nearest_even,
                                             element_bytes_ == 1);
            const uint64_t narrowed = narrow(as_bits(value.real()));
            std::memcpy(place, &narrowed, element_bytes_);
    }
}

}  // namespace assay::libcuda
