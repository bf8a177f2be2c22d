#pragma once

#include <span>

namespace assay::cuda {

struct StandInHeader {
    const char* name;
    const char* text;
};

/// NVRTC has none of the host's headers. These stand in for those that device code usually includes.
std::span<const StandInHeader> stand_in_headers();

}  // namespace assay::cuda
