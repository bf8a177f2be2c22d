#pragma once

#include "resources/kernel.hpp"

namespace assay::resources {

enum class Resource : uint8_t {
    threads,  ///< The block is of a size that the kernel does not allow.
    warps,
    block_slots,
    registers,
    scalar_registers,
    shared_bytes,  ///< Static and dynamic together.
    barriers,
    virtual_resources,
};

/// Its key in JSON.
std::string_view name(Resource resource);

struct Occupancy {
    struct Cut {
        Resource resource;
        uint64_t from;
        uint64_t to;
    };

    /// All of the cuts together let more blocks in.
    struct Step {
        uint64_t blocks = 0;
        double percent = 0;
        std::vector<Cut> cuts;
    };

    uint64_t threads = 0;
    uint64_t dynamic_shared_bytes = 0;

    std::string_view unit;
    uint64_t blocks = 0;  ///< On one unit at a time. With none, the launch fails.
    uint64_t warps = 0;
    double percent = 0;  ///< Of the warps that the unit could hold.

    std::vector<Resource> limited_by;
    std::optional<Step> next_step;

    /// CUDA wants the function's limit on dynamic shared memory raised first.
    bool needs_opt_in = false;
};

// Each is empty for a target that assay does not know.

/// What `launch` lacks comes from the kernel's own launch. Failing that, a block has no dynamic shared memory, and the
/// threads that the kernel requires or is bounded to, else 256.
std::optional<Occupancy> occupancy_of(const Kernel& kernel, const LaunchSize& launch = {});

/// The largest block that the kernel's bounds and registers allow.
Amount max_threads_of(const Kernel& kernel);

/// For AMD, what LLVM's remarks call occupancy. It counts waves of the largest block, whether or not they make whole
/// ones.
Amount waves_per_simd_of(const Kernel& kernel);

/// Throws an Error for a target that assay does not know.
Occupancy require_occupancy(const Kernel& kernel, const LaunchSize& launch = {});

/// What a report of their occupancy must add. Throws an Error if no kernel has a target that assay knows.
std::vector<std::string> occupancy_warnings(const std::vector<Kernel>& kernels);

}  // namespace assay::resources
