#pragma once

#include "lang/snippet_kernel.hpp"

namespace assay::amdgpu {

/// Runs padded rows through a kernel from wrap_for_rows, in as many launches as that takes.
void run_rows(const Probe& probe, const SnippetKernel& kernel, const Rows& inputs, Rows& outputs);

}  // namespace assay::amdgpu
