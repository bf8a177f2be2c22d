#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace assay::model {

/// A generic address reaches the other spaces through their windows, and global memory anywhere else. `cluster` is the
/// shared memory of all the groups of a cluster, at the same addresses as `shared`.
enum class Space : uint8_t { generic, global, shared, local, constant, parameter, cluster };

enum class Access : uint8_t { read, write, update };

/// How one kind of chip lays its spaces out.
struct MemoryRules {
    static constexpr unsigned window_bits = 32;
    static constexpr uint64_t no_window = 0;

    std::array<uint64_t, 6> windows{};  ///< In the order of Space.
    uint64_t first_shared_address = 0;
    uint64_t reserved_shared_bytes = 0;  ///< Below that address, which the program may use too.
    unsigned rank_bit = window_bits;     ///< From here up, a shared address has a group's rank in its cluster.
    uint64_t first_parameter_address = 0;
    std::string_view shared_name = "shared";
    std::string_view shared_advice = "check the offset";

    [[nodiscard]] constexpr uint64_t window(Space space) const {
        return windows[static_cast<size_t>(space == Space::cluster ? Space::shared : space)];
    }

    [[nodiscard]] constexpr Space space_at(uint64_t generic_address) const {
        for (const Space space : {Space::shared, Space::local, Space::constant, Space::parameter}) {
            if (window(space) != no_window && (generic_address - window(space)) >> window_bits == 0) {
                return space;
            }
        }
        return Space::global;
    }
};

}  // namespace assay::model
