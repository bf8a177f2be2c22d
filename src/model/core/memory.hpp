#pragma once

#include <vector>

#include "model/core/address_space.hpp"
#include "model/core/spaces.hpp"

namespace assay::model {

class Batch;

/// All the memory that a batch can reach. Every access passes through here, to be checked and watched.
class Memory {
public:
    explicit Memory(const Batch& batch) : batch_(batch) {}

    /// Clears the shared and local memory, for the batch's new groups.
    void start();

    /// The host's address for an access by one lane. Throws the fault for one that is out of bounds, not allowed, or
    /// not at a multiple of `alignment`, which is a power of two.
    std::byte* reach(Space space, size_t lane, uint64_t address, size_t bytes, Access access, size_t alignment) {
        const bool is_as_last = space == last_.space && lane - last_.first_lane < last_.lanes &&
                                last_.region.holds(address, bytes) && (address & (alignment - 1)) == 0 &&
                                (access == Access::read || last_.region.writable);
        return is_as_last ? last_.region.at(address) : look_up(space, lane, address, bytes, access, alignment);
    }

    /// The same, aligned to its size.
    std::byte* reach(Space space, size_t lane, uint64_t address, size_t bytes, Access access) {
        return reach(space, lane, address, bytes, access, bytes);
    }

    /// Global memory for many lanes at once. Null where they must go one by one, to fault or to be watched.
    [[nodiscard]] std::byte* reach_at_once(uint64_t address, size_t bytes, Access access) const;

    /// Every access takes effect at once and in program order, so only the host's threads have anything to order.
    void fence() const;

private:
    /// The memory of the last access, at the addresses that it used, and the lanes that share it.
    /// It stays empty under a watcher, which is why the quick way needs no test for one.
    struct Reached {
        Space space = Space::global;
        size_t first_lane = 0;
        size_t lanes = 0;
        Region region;
    };

    std::byte* look_up(Space space, size_t lane, uint64_t address, size_t bytes, Access access, size_t alignment);
    Region region(Space space, size_t lane, uint64_t address);

    const Batch& batch_;
    std::vector<std::byte> shared_;
    std::vector<std::byte> local_;
    Reached last_;
};

}  // namespace assay::model
