#pragma once

// The kernels of lang/sweep_kernel.hpp for GLSL statements. Each buffer is a binding.

#include "lang/spirv/snippet.hpp"
#include "lang/sweep_kernel.hpp"

namespace assay::spirv {

/// Whether such a kernel can hold the snippet.
inline bool may_fuse(const Snippet& snippet) {
    return parsed(snippet).form == ParsedSnippet::Form::statements && !parsed(snippet).has_other_globals;
}

/// Whether it has few characters and no loop.
bool is_short_and_straight(const Snippet& snippet);

SweepModule wrap_for_diff(const SweepSide& a, const SweepSide& b, const std::vector<Column>& outputs,
                          const Sweep& sweep, Tolerance tolerance, const ShaderOptions& options);
SweepModule wrap_for_digest(const Snippet& snippet, const Sweep& sweep, const ShaderOptions& options);

}  // namespace assay::spirv
