#pragma once

#include "lang/ptx/sweep_writer.hpp"

namespace assay::ptx {

/// A kernel that generates a sweep, runs both sides, and compares their outputs as `types`.
SweepModule wrap_for_diff(const SweepSide& a, const SweepSide& b, const std::vector<Column>& outputs,
                          const Sweep& sweep, Tolerance tolerance, const DeviceInfo& device);

}  // namespace assay::ptx
