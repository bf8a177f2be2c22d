#pragma once

#include "lang/ptx/snippet.hpp"

namespace assay::cuda_cpp {

/// Compiles it, and so makes PTX's statements of it, which the wrappers of PTX can take.
ptx::ParsedSnippet parse_snippet(Source source, const SnippetOptions& options);

}  // namespace assay::cuda_cpp
