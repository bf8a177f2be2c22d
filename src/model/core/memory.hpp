#pragma once

#include <vector>

#include <span>
#include "model/core/address_space.hpp"
#include "model/core/spaces.hpp"
#include "model/core/visits.hpp"
#include "model/core/watcher.hpp"

namespace assay::model {

class Batch;
struct Step;

/// A read or an update of shared or global memory.
struct Look {
    const Step* step = nullptr;
    size_t lane = 0;
    Space space = Space::global;
    uint64_t address = 0;
    const std::byte* cell = nullptr;
};

/// What a batch has done to shared and global memory. Accesses like the one before count only after `forget_last`.
struct Traffic {
    uint64_t looks = 0;
    uint64_t changes = 0;
    uint64_t global_changes = 0;  ///< Of those.
    uint64_t last_global_address = 0;
};

/// All the memory that a batch can reach. Every access passes through here, to be checked and watched.
class Memory {
public:
    /// The memory of the last access, at the addresses that it used, and the lanes that share it.
    /// It stays empty under a log or a diversion, which is why the quick way needs no test for those.
    struct Reached {
        Space space = Space::global;
        Access access = Access::read;
        size_t first_lane = 0;
        size_t lanes = 0;
        Region region;
        Space true_space = Space::global;
        uint64_t window = 0;  ///< By so much its addresses exceed those of the true space.
    };

    explicit Memory(const Batch& batch) : batch_(batch) {}

    /// Clears the shared and local memory, for the batch's new groups.
    void start();

    /// The host's address for an access by one lane. Throws the fault for one that is out of bounds, not allowed, or
    /// not at a multiple of `alignment`, which is a power of two.
    std::byte* reach(Space space, size_t lane, uint64_t address, size_t bytes, Access access, size_t alignment) {
        if (!is_as_last(space, lane, address, bytes, access, alignment)) {
            return look_up(space, lane, address, bytes, access, alignment);
        }
        std::byte* const memory = last_.region.at(address);
        if (touches_ != nullptr) {
            note_touch(memory, address - last_.window, lane, bytes, last_.true_space, access);
        }
        return memory;
    }

    /// The same, aligned to its size.
    std::byte* reach(Space space, size_t lane, uint64_t address, size_t bytes, Access access) {
        return reach(space, lane, address, bytes, access, bytes);
    }

    /// Checks a lane's access as `reach` does, and lists no touch. Null unless its warp may then reach all of the
    /// result in that way, with no more checks than of bounds and alignment.
    const Reached* reach_for_warp(Space space, size_t lane, uint64_t address, size_t bytes, Access access) {
        return is_as_last(space, lane, address, bytes, access, bytes)
                   ? &last_
                   : look_up_for_warp(space, lane, address, bytes, access);
    }

    /// Global memory for neighbouring lanes, each of which reaches the next `bytes`. Null where they must go one by
    /// one.
    [[nodiscard]] std::byte* reach_at_once(size_t first_lane, size_t lanes, uint64_t address, size_t bytes,
                                           Access access);

    /// The address in the lane's own shared memory, for an offset there.
    [[nodiscard]] uint64_t own_shared_address(size_t lane, uint64_t offset) const;

    /// Every access takes effect at once and in program order, so only the host's threads have anything to order.
    static void fence();

    /// An update must say so if it changes its cell.
    void note_change(Space space) {
        ++traffic_.changes;
        traffic_.global_changes += space == Space::global ? 1 : 0;
    }

    /// While a list is set, it gets every access.
    void list_touches(Touches* touches) { touches_ = touches; }
    [[nodiscard]] bool lists_touches() const { return touches_ != nullptr; }
    [[nodiscard]] Touches& touches() { return *touches_; }

    /// Says more of the last access, for that list.
    void label_touch(Touch::Role role, bool ends_phase = false) {
        if (touches_ != nullptr) {
            touches_->all.back().role = role;
            touches_->all.back().ends_phase = ends_phase;
        }
    }

    /// While it does, accesses go where the batch's watcher says.
    void set_diverting(bool diverts) {
        diverts_ = diverts;
        forget_last();
    }

    void forget_last() { last_ = {}; }
    [[nodiscard]] const Traffic& traffic() const { return traffic_; }

    /// While a log is set, it gets the first look of each step in each space.
    void log_looks(std::vector<Look>* log) {
        log_ = log;
        forget_last();
    }

    /// Group after group, and lane after lane.
    [[nodiscard]] std::span<const std::byte> all_shared() const { return shared_; }
    [[nodiscard]] std::span<const std::byte> all_local() const { return local_; }
    [[nodiscard]] Visits& visits() { return visits_; }

private:
    [[nodiscard]] bool is_as_last(Space space, size_t lane, uint64_t address, size_t bytes, Access access,
                                  size_t alignment) const {
        return space == last_.space && lane - last_.first_lane < last_.lanes && last_.region.holds(address, bytes) &&
               (address & (alignment - 1)) == 0 && (access == Access::read || access == last_.access);
    }

    void note_touch(std::byte* memory, uint64_t address, size_t lane, size_t bytes, Space space, Access access) {
        Touch& touch = touches_->all.emplace_back();
        touch.memory = memory;
        touch.address = address;
        touch.lane = lane;
        touch.bytes = bytes;
        touch.space = space;
        touch.access = access;
        if (access == Access::write) {
            touches_->overwritten.insert(touches_->overwritten.end(), memory, memory + bytes);
        }
    }

    std::byte* look_up(Space space, size_t lane, uint64_t address, size_t bytes, Access access, size_t alignment);
    const Reached* look_up_for_warp(Space space, size_t lane, uint64_t address, size_t bytes, Access access);
    Region region(Space space, size_t lane, size_t group, uint64_t address);
    [[nodiscard]] Region global_region(uint64_t address) const;
    [[nodiscard]] size_t owner_of(size_t group, uint64_t shared_address) const;
    void count(const Look& look, Access access);

    const Batch& batch_;
    std::vector<std::byte> shared_;
    std::vector<std::byte> local_;
    Reached last_;
    Traffic traffic_;
    std::vector<Look>* log_ = nullptr;
    Touches* touches_ = nullptr;
    bool diverts_ = false;
    Visits visits_{batch_};
};

}  // namespace assay::model
