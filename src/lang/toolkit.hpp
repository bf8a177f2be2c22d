#pragma once

#include <cstdlib>
#include <string>

#include "support/process.hpp"

namespace assay::cuda {

/// Where NVIDIA's toolkit is, if it is installed.
inline std::string toolkit_folder() {
    const char* chosen = std::getenv("CUDA_HOME");
    return chosen == nullptr ? "/usr/local/cuda" : chosen;
}

/// Where NVIDIA's Python packages are, if they were installed with assay: in the build folder, or with our wheel in the
/// one that holds assay/bin/assay.
std::vector<std::string> package_folders();

/// On PATH, else in the toolkit.
inline std::optional<std::string> find_tool(const std::string& name) {
    const std::optional<std::string> program = find_program(name);
    return program ? program : find_program(name, {toolkit_folder() + "/bin"});
}

}  // namespace assay::cuda
