#pragma once

#include "lang/snippet_kernel.hpp"

namespace assay::spirv {

/// Runs padded rows through a snippet of GLSL or SPIR-V, with a binding for each column.
void run_rows(const Probe& probe, const SnippetKernel& kernel, const Rows& inputs, Rows& outputs);

}  // namespace assay::spirv
