#pragma once

// The twins of the PTX kernels of the same names, with the same buffers.

#include "assay/probe.hpp"
#include "lang/sweep_kernel.hpp"
#include "number/sweep.hpp"

namespace assay::amdgpu {

SweepModule wrap_for_diff(const ProbedSide& a, const ProbedSide& b, const std::vector<Column>& outputs,
                          const Sweep& sweep, Tolerance tolerance);
SweepModule wrap_for_digest(const Probe& probe, const Sweep& sweep);

}  // namespace assay::amdgpu
