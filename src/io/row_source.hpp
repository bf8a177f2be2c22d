#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "assay/rows.hpp"
#include "number/sweep.hpp"

namespace assay {

/// The next rows of a source. `fill` sets them in Rows of that size, and may run on any thread, beside others.
struct RowBatch {
    size_t count = 0;
    std::function<void(Rows&)> fill;
};

/// Rows that come in order, and need not fit in memory.
class RowSource {
public:
    virtual ~RowSource() = default;

    /// Claims `most` rows, or fewer at the end.
    virtual RowBatch next(size_t most) = 0;

    /// The number of rows, or 0 where it is not known beforehand.
    [[nodiscard]] virtual uint64_t size() const { return 0; }
};

/// `fill` sets Rows to those from number `first` on.
std::unique_ptr<RowSource> indexed_rows(uint64_t count, std::function<void(uint64_t first, Rows&)> fill);

std::unique_ptr<RowSource> rows_in_memory(Rows rows);
std::unique_ptr<RowSource> rows_of_sweep(Sweep sweep);
std::unique_ptr<RowSource> rows_of_sweep(Sweep sweep, uint64_t first_row, uint64_t count);

/// Text or .npy, told apart by their contents; "-" is standard input.
std::unique_ptr<RowSource> rows_in_file(const std::string& path, const std::vector<Column>& columns, bool bare_hex);

/// Gives each column that has a fixed value that value, and takes the others from `source`, in order.
std::unique_ptr<RowSource> with_fixed_columns(std::unique_ptr<RowSource> source,
                                              std::vector<std::optional<uint64_t>> fixed);

}  // namespace assay
