#pragma once

// The twins of the PTX kernels of the same names, with the same buffers.

#include "assay/probe.hpp"
#include "isa/sweep_kernel.hpp"
#include "number/sweep.hpp"

namespace assay::amdgpu {

/// The probe has the snippet's machine code.
struct AssembledSide {
    const Probe& probe;
    const SweepSide& columns;
};

SweepModule wrap_for_diff(const AssembledSide& a, const AssembledSide& b, const std::vector<Column>& outputs,
                          const Sweep& sweep, Tolerance tolerance);
SweepModule wrap_for_digest(const Probe& probe, const Sweep& sweep);

}  // namespace assay::amdgpu
