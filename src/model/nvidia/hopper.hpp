#pragma once

// The sizes and limits of the chip.

#include <algorithm>

#include "assay/kernel.hpp"
#include "model/core/address_space.hpp"
#include "model/core/lanes.hpp"
#include "model/core/spaces.hpp"
#include "support/bits.hpp"

namespace assay::model::nvidia {

inline constexpr unsigned warps_per_warpgroup = 4;

/// The chip reserves the shared memory below this address.
inline constexpr uint64_t first_shared_address = 1024;
inline constexpr uint64_t most_shared_bytes = uint64_t{227} << 10;

constexpr uint64_t nth_window(uint64_t number) {
    return AddressSpace::first_window + (number << MemoryRules::window_bits);
}

inline constexpr MemoryRules memory_rules{.windows = {MemoryRules::no_window, MemoryRules::no_window, nth_window(3),
                                                      nth_window(4), nth_window(5), nth_window(6)},
                                          .first_shared_address = first_shared_address,
                                          .rank_bit = 24};

inline constexpr uint64_t workspace_address = nth_window(7);
inline constexpr uint32_t multiprocessors = 132;
inline constexpr uint32_t warps_per_multiprocessor = 64;

/// Cooperative groups keep the scratch memory of large tiles in the reserved shared memory, below this address.
inline constexpr uint32_t end_of_reserved_use = 0x120;

/// With the reserved part.
constexpr uint64_t allocated_shared_bytes(uint64_t shared_bytes) {
    constexpr uint64_t unit = 128;
    return round_up(shared_bytes, unit) + first_shared_address;
}

/// The most that an H100 holds at once. How its multiprocessors are wired differs from chip to chip, and may leave room
/// for fewer large clusters. `registers` is 0 where they are not known.
inline uint64_t resident_groups(const LaunchShape& shape, uint64_t shared_bytes, uint64_t registers) {
    constexpr uint64_t partitions = 4;
    constexpr uint64_t registers_per_partition_and_lane = 512;
    const uint64_t cluster = shape.grouping.cluster.value_or(Dim3{}).count();
    const uint64_t warps = divide_up(shape.group.count(), warp_size);
    const uint64_t warps_by_registers =
        partitions * (registers_per_partition_and_lane / round_up(std::max<uint64_t>(registers, 1), 8));
    const uint64_t each = std::min({uint64_t{cluster > 1 ? 8U : 32U},
                                    std::min<uint64_t>(warps_per_multiprocessor, warps_by_registers) / warps,
                                    allocated_shared_bytes(most_shared_bytes) / allocated_shared_bytes(shared_bytes)});
    return multiprocessors * each / cluster * cluster;
}

}  // namespace assay::model::nvidia
