#pragma once

#include "isa/ptx/sweep_writer.hpp"

namespace assay::ptx {

/// A sweep kernel that stores the outputs in its second buffer, laid out as Rows of `SweepSettings::option` rows.
/// A row's place is its number modulo that, which must be a power of two.
SweepModule wrap_for_results(const Snippet& snippet, const Sweep& sweep, const DeviceInfo& device);

}  // namespace assay::ptx
