#pragma once

// The sizes and limits of the chip.

#include <algorithm>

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
                                          .first_shared_address = first_shared_address};

/// The most that an H100 holds at once, unless their registers leave room for fewer.
constexpr uint64_t resident_groups(uint64_t threads, uint64_t shared_bytes) {
    constexpr uint64_t multiprocessors = 132;
    constexpr uint64_t groups_each = 32;
    constexpr uint64_t threads_each = 2048;
    constexpr uint64_t shared_bytes_each = most_shared_bytes + first_shared_address;
    return multiprocessors * std::min({groups_each, threads_each / round_up(threads, warp_size),
                                       shared_bytes_each / (shared_bytes + first_shared_address)});
}

}  // namespace assay::model::nvidia
