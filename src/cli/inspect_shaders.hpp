#pragma once

#include "report/shader_report.hpp"

namespace assay::cli {

/// Has the device's driver compile each file, which must be a shader. Throws an Error if no kernel has the pattern.
std::vector<ShaderKernel> inspect_shaders(const std::vector<std::string>& files, Device& device,
                                          const std::string& pattern);

}  // namespace assay::cli
