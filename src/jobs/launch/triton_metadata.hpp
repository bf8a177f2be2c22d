#pragma once

#include <optional>
#include <string>
#include <vector>

#include "assay/device.hpp"

namespace assay {

/// What Triton's own launcher would add to a call.
struct TritonMetadata {
    std::string path;
    std::string kernel;
    uint32_t threads = 0;
    uint32_t shared_bytes = 0;
    Grouping grouping;

    /// For each hidden pointer after the kernel's own parameters, the bytes that each group needs there.
    std::vector<uint64_t> scratch_bytes;
};

/// From the .json file that Triton's cache has beside a kernel's code. Nothing if there is none.
std::optional<TritonMetadata> triton_metadata_beside(const std::string& path);

}  // namespace assay
