#pragma once

#include <cstdlib>
#include <string>
#include <vector>

namespace assay::amdgpu {

/// Where AMD's software is, if it is installed.
inline std::string rocm_folder() {
    const char* chosen = std::getenv("ROCM_PATH");
    return chosen == nullptr ? "/opt/rocm" : chosen;
}

/// Each library in that folder, and then wherever the loader looks.
inline std::vector<std::string> rocm_libraries(const std::vector<std::string>& names) {
    std::vector<std::string> paths;
    for (const std::string& folder : {rocm_folder() + "/lib/", std::string()}) {
        for (const std::string& name : names) {
            paths.push_back(folder + name);
        }
    }
    return paths;
}

}  // namespace assay::amdgpu
