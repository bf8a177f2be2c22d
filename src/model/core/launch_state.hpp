#pragma once

#include <array>
#include <optional>
#include <span>

#include <cstdio>
#include "model/core/address_space.hpp"
#include "model/core/program.hpp"
#include "model/core/watcher.hpp"
#include "runtime/backend.hpp"

namespace assay::model {

/// What all batches of one launch share.
struct LaunchState {
    Dim3 grid;
    Dim3 group;
    Grouping grouping;
    uint64_t resident_groups = 1;  ///< Those that the chip holds at once.

    uint64_t shared_bytes = 0;          ///< Of a group.
    uint32_t dynamic_shared_bytes = 0;  ///< Of those.
    uint64_t local_bytes = 0;           ///< Of a thread.
    std::span<const std::byte> arguments;
    std::span<const std::byte> constants;
    const Regions* memory = nullptr;
    std::optional<Region> own_variables;  ///< Stands in for the region at its base.
    Region workspace;                     ///< The driver's, for a cooperative grid.
    Heap* heap = nullptr;
    std::FILE* output = nullptr;  ///< For what the kernel prints.

    size_t first_step = 0;
    Action set_up;  ///< If set, for each batch after the program's own.
    /// If set, it says for a fault where a global address came from, or gives no text.
    std::function<std::string(uint64_t address)> origin_of_address;

    Watcher* watcher = nullptr;

    Seconds timeout = Seconds::max();  ///< For so long without progress.
    bool is_alone = false;             ///< Nothing outside the launch can end a wait.

    [[nodiscard]] Dim3 cluster() const { return grouping.cluster.value_or(Dim3{}); }

    /// The last region that starts at or below the address, if any.
    [[nodiscard]] const Region* find_global(uint64_t address) const {
        const Region* found = memory->find(address);
        return found != nullptr && own_variables && own_variables->base == found->base ? &*own_variables : found;
    }

    /// Where a group is in the grid. Groups are numbered cluster by cluster, with x changing fastest.
    [[nodiscard]] std::array<uint32_t, 3> place_of(uint64_t group_number) const;
};

/// Of item number `index`, with x changing fastest.
inline std::array<uint32_t, 3> coordinates(uint64_t index, Dim3 size) {
    if (index < size.x) {
        return {static_cast<uint32_t>(index), 0, 0};
    }
    return {static_cast<uint32_t>(index % size.x), static_cast<uint32_t>(index / size.x % size.y),
            static_cast<uint32_t>(index / size.x / size.y % size.z)};
}

}  // namespace assay::model
