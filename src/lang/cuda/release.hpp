#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace assay::cuda {

/// The CUDA release in a compiler's name, such as 13000 for "ptxas 13.0.88" or "CUDA 13.0 driver JIT".
std::optional<int> release_of(std::string_view compiler);

/// The newest PTX that a compiler of this release takes, such as "8.7" for 12080.
std::string newest_ptx_version(int release);

}  // namespace assay::cuda
