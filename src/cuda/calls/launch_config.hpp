#pragma once

#include "cuda/state/caller.hpp"
#include "cuda/state/stream.hpp"

namespace assay::libcuda {

/// CUlaunchAttribute
struct LaunchAttribute {
    int id = 0;
    AttributeValue value;
};

/// CUlaunchConfig and cudaLaunchConfig_t.
struct LaunchConfig {
    Dim3 grid;
    Dim3 group;
    uint32_t shared_bytes = 0;
    uint32_t shared_bytes_high = 0;  ///< Only the runtime has these; in the driver's they are padding.
    const Stream* stream = nullptr;
    const LaunchAttribute* attributes = nullptr;
    unsigned attribute_count = 0;

    [[nodiscard]] LaunchShape shape() const {
        const bool is_huge = caller().library == Library::runtime && shared_bytes_high != 0;
        LaunchShape made{grid, group, is_huge ? UINT32_MAX : shared_bytes};
        for (const LaunchAttribute& attribute : given(attributes, attribute_count)) {
            set_attribute(made, attribute.id, attribute.value);
        }
        return made;
    }
};

}  // namespace assay::libcuda
