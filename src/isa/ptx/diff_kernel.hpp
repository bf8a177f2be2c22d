#pragma once

#include "isa/ptx/sweep_writer.hpp"

namespace assay::ptx {

/// The diff kernel's second buffer, which it adds to. `SweepSettings::option` is the number of examples wanted.
struct DiffCounts {
    static constexpr uint64_t no_example = UINT64_MAX;

    /// The last bin is for differences that have no distance.
    static constexpr size_t bins = 66;

    uint64_t inputs[difference_classes][bins] = {};
    uint64_t examples[sweep_group_size] = {};  ///< The first rows that differ, rising. Start them at `no_example`.
};

/// Its third buffer has one of these for each block, which it overwrites.
struct BlockWorst {
    uint64_t ulp = 0;
    uint64_t row = 0;
};

/// A kernel that generates a sweep, runs both sides, and compares their outputs as `types`.
SweepModule wrap_for_diff(const SweepSide& a, const SweepSide& b, const std::vector<Column>& outputs,
                          const Sweep& sweep, Tolerance tolerance, const DeviceInfo& device);

}  // namespace assay::ptx
