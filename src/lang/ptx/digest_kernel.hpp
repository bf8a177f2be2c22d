#pragma once

#include "lang/ptx/sweep_writer.hpp"

namespace assay::ptx {

/// A kernel that generates a sweep, runs the snippet, and writes the digest of each block to its second buffer.
SweepModule wrap_for_digest(const Snippet& snippet, const Sweep& sweep, const DeviceInfo& device);

}  // namespace assay::ptx
