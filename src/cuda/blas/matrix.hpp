#pragma once

#include <complex>
#include <cstddef>
#include <optional>

#include "number/float_format.hpp"
#include "runtime/library_work.hpp"

namespace assay::libcuda {

/// cudaDataType
enum class DataType {
    f32 = 0,
    f64 = 1,
    f16 = 2,
    s8 = 3,
    complex_f32 = 4,
    complex_f64 = 5,
    s32 = 10,
    bf16 = 14,
    e4m3 = 28,
    e5m2 = 29
};

using Number = std::complex<double>;

/// Throws an Error for a type that we lack.
size_t bytes_of(DataType type);
bool is_complex(DataType type);

/// Nothing but for the floats of 16 bits or fewer.
std::optional<FloatFormat> narrow_format_of(DataType type);

Number number_at(DataType type, const void* place);

/// A batch of matrices in the device's memory, as a call states it. Steps are in elements.
struct StatedMatrix {
    uint64_t address = 0;
    DataType type = DataType::f32;
    int64_t row_step = 0;
    int64_t column_step = 0;
    int64_t batch_step = 0;
    bool is_listed = false;  ///< The address is that of a pointer to each matrix.
    bool is_conjugated = false;

    /// `operation` is a cublasOperation_t.
    [[nodiscard]] StatedMatrix after(int operation) const;
};

/// One of them, in the model's memory.
class MatrixView {
public:
    /// Throws a fault if it leaves its allocation.
    MatrixView(const StatedMatrix& stated, int64_t batch, int64_t rows, int64_t columns);

    [[nodiscard]] DataType type() const { return stated_.type; }

    [[nodiscard]] Number get(int64_t row, int64_t column) const;

    /// Of a float of 16 bits or fewer.
    [[nodiscard]] uint64_t bits(int64_t row, int64_t column) const;

    /// Rounds to nearest. Floats of 8 bits and integers saturate.
    void set(int64_t row, int64_t column, Number value) const;

    /// Adds the memory of all its elements, for the checks for hazards.
    void list_in(std::vector<ReachedRows>& reached, bool is_written) const;

private:
    [[nodiscard]] std::byte* at(int64_t row, int64_t column) const {
        return start_ + (row * stated_.row_step + column * stated_.column_step) * element_bytes_;
    }

    StatedMatrix stated_;
    int64_t rows_;
    int64_t columns_;
    int64_t element_bytes_;
    std::byte* start_ = nullptr;
    uint64_t address_ = 0;
};

}  // namespace assay::libcuda
