#pragma once

#include <array>

#include "assay/sweep.hpp"
#include "jobs/compare/arrays.hpp"

namespace assay::replay {

struct CompareOptions {
    std::vector<std::string> only;  ///< Names of arrays; empty for all.
    std::optional<ValueType> type;

    /// A side of 0 takes whatever is left. With an offset, the shape need not reach the array's end.
    std::optional<std::vector<uint64_t>> shape;
    std::optional<uint64_t> offset;

    Tolerance tolerance;
    std::optional<std::string> unwritten_value;  ///< What the outputs were filled with, as text.
    unsigned examples = 5;
};

/// Counts of differing elements over a grid of cells, each for a rectangle of the array seen as a matrix.
struct DifferenceMap {
    uint64_t rows = 0;
    uint64_t columns = 0;
    uint64_t rows_per_cell = 1;
    uint64_t columns_per_cell = 1;
    uint64_t cells_across = 0;
    std::vector<uint64_t> cells;
};

struct ArrayComparison {
    struct Element {
        std::vector<uint64_t> place;  ///< From 0, but for the rows of `oracle`, which count from 1.
        uint64_t a = 0;
        uint64_t b = 0;
    };

    struct Largest {
        double error = 0;
        std::optional<Element> at;
    };

    std::string name;
    std::string mismatch;  ///< Why the two cannot be laid side by side; all below is then empty.

    std::optional<ValueType> type;  ///< Of one element. Without one, the elements are bytes.
    std::string rounded_side;       ///< "A" or "B", if that is a reference in f64, which was rounded to the type.
    std::vector<uint64_t> shape;
    uint64_t elements = 0;
    uint64_t different = 0;

    /// Over the pairs of finite numbers, tolerated differences included. Relative errors are to A, where that is not 0.
    Largest absolute;
    Largest relative;
    Largest ulp;
    uint64_t most_ulp = 0;
    double rms = 0;

    std::array<uint64_t, 2> non_finite{};
    std::optional<std::array<uint64_t, 2>> never_written;
    std::vector<Element> examples;
    DifferenceMap map;

    [[nodiscard]] bool is_same() const { return mismatch.empty() && different == 0; }
};

/// `before` is what both started from, if that is known.
std::vector<ArrayComparison> compare(const ArraySet& a, const ArraySet& b, const std::optional<ArraySet>& before,
                                     const CompareOptions& options);

}  // namespace assay::replay
