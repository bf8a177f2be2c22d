#pragma once

#include <cstdlib>
#include <string>

namespace assay::cuda {

/// Where NVIDIA's toolkit is, if it is installed.
inline std::string toolkit_folder() {
    const char* chosen = std::getenv("CUDA_HOME");
    return chosen == nullptr ? "/usr/local/cuda" : chosen;
}

}  // namespace assay::cuda
