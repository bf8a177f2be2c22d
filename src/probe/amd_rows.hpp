#pragma once

#include "probe/snippet_kernel.hpp"

namespace assay {

/// Runs padded rows through a kernel from amdgpu::wrap_for_rows, in as many launches as that takes.
void run_amd_rows(const Probe& probe, const SnippetKernel& kernel, const Rows& inputs, Rows& outputs);

}  // namespace assay
