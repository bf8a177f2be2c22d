#pragma once

#include "lang/ptx/sweep_writer.hpp"

namespace assay::ptx {

/// The kernel of `SweepKernels::for_results`.
SweepModule wrap_for_results(const Snippet& snippet, const Sweep& sweep, const DeviceInfo& device);

}  // namespace assay::ptx
