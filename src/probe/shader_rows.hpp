#pragma once

#include "probe/snippet_kernel.hpp"

namespace assay {

/// Runs padded rows through a snippet of GLSL or SPIR-V, with a binding for each column.
void run_shader_rows(const Probe& probe, const SnippetKernel& kernel, const Rows& inputs, Rows& outputs);

}  // namespace assay
