#pragma once

#include "resources/kernel.hpp"

namespace assay::resources {

/// The driver takes this much of each block's shared memory, from sm_80 on. From sm_90 on, a cubin's size includes it.
inline constexpr uint64_t nvidia_reserved_shared_bytes = 1024;

/// The part of a GPU that holds whole blocks: NVIDIA's SM, or AMD's CU or WGP. A count of 0 sets no limit.
struct Unit {
    std::string_view name;
    uint64_t partitions = 4;  ///< Each has its own warps and registers. AMD calls them SIMDs.
    uint64_t warps_per_partition = 0;
    uint64_t registers_per_lane = 0;  ///< Of a partition, for all its warps.
    uint64_t register_granule = 0;
    uint64_t most_registers_per_thread = 0;
    uint64_t scalar_registers = 0;  ///< Of a partition.

    uint64_t shared_bytes = 0;
    uint64_t shared_granule = 0;
    uint64_t reserved_shared_bytes = 0;  ///< For each block.
    uint64_t most_shared_bytes_per_block = 0;
    uint64_t shared_bytes_without_asking = 0;

    uint64_t block_slots = 0;
    bool single_warps_need_slots = true;
    uint64_t barriers = 0;
    uint64_t virtual_resources = 0;
};

/// Without what follows the processor: "sm_90" for "sm_90a", and "gfx90a" for "gfx90a:xnack-".
std::string_view processor_of(std::string_view target);

/// "sm_90" also takes sm_90a.
inline bool is_target(std::string_view wanted, std::string_view target) {
    return wanted == target || wanted == processor_of(target);
}

/// As the kernel's wave size and mode shape it. Empty for a target that assay does not know.
std::optional<Unit> unit_for(const Kernel& kernel);

}  // namespace assay::resources
