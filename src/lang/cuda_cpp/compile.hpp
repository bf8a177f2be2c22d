#pragma once

#include "assay/cuda_source.hpp"
#include "lang/cuda_cpp/text.hpp"

namespace assay::cuda_cpp {

/// Compiles with nvcc's defaults. `text` is made of the source, and keeps its lines by `#line`. An Error points at the
/// source's line, or else has the compiler's own words.
CompiledCuda compile(const Source& source, const std::string& text, const Settings& settings,
                     const std::vector<std::string>& kernels, const DeviceInfo& device);

/// The line from which the compiler counts the source's.
inline constexpr std::string_view own_lines = "#line 1 \"source\"\n";

}  // namespace assay::cuda_cpp
