#pragma once

#include <bit>
#include <memory>
#include <span>

#include "model/address_space.hpp"
#include "model/grid.hpp"
#include "model/program.hpp"

namespace assay::model {

/// What all batches of one launch share.
struct LaunchState {
    Dim3 grid;
    Dim3 group;
    uint32_t dynamic_shared_bytes = 0;
    std::span<const std::byte> arguments;
    std::span<const std::byte> constants;
    std::shared_ptr<const Regions> memory;
    std::optional<Region> own_variables;  ///< Stands in for the region at its base.
    Seconds timeout;
    std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();

    /// The last region that starts at or below the address, if any.
    [[nodiscard]] const Region* find_global(uint64_t address) const {
        const Region* found = memory->find(address);
        return found != nullptr && own_variables && own_variables->base == found->base ? &*own_variables : found;
    }
};

/// The value base + per_thread x (thread in its group) + per_group x (group in the batch), wrapping.
/// Indices and addresses mostly have this form, and while they do, no lane is touched to compute them.
struct Linear {
    uint64_t base = 0;
    uint64_t per_thread = 0;
    uint64_t per_group = 0;

    [[nodiscard]] bool is_uniform() const { return per_thread == 0 && per_group == 0; }
};

/// A bit for each lane, a word a warp.
using LaneMask = std::vector<uint32_t>;

/// Whole groups that run in step: their registers and memory. Each group takes a whole number of warps.
class Batch {
public:
    enum class Access { read, write };

    Batch(const Program& program, uint32_t most_groups, uint32_t threads_per_group);

    /// The groups that a batch of this program should hold, to stay in the processor's cache.
    static uint32_t groups_that_fit(const Program& program, uint32_t threads_per_group);

    static size_t bytes_per_group(const Program& program, uint32_t threads_per_group);

    [[nodiscard]] bool fits(uint32_t most_groups, uint32_t threads_per_group) const {
        return most_groups == most_groups_ && threads_per_group == threads_;
    }

    /// Starts afresh with `groups` groups, from number `first_group` of the launch.
    void start(const LaunchState& launch, uint64_t first_group, uint32_t groups);

    [[nodiscard]] const Program& program() const { return program_; }
    [[nodiscard]] const LaunchState& launch() const { return *launch_; }
    [[nodiscard]] uint64_t first_group() const { return first_group_; }
    [[nodiscard]] uint32_t groups() const { return groups_; }
    [[nodiscard]] uint32_t threads_per_group() const { return threads_; }
    [[nodiscard]] uint32_t lanes_per_group() const { return lanes_per_group_; }
    [[nodiscard]] size_t lanes() const { return size_t{groups_} * lanes_per_group_; }

    // ---- Values

    template <typename Value>
    [[nodiscard]] Value* operator[](Lanes<Value> lanes) const {
        return reinterpret_cast<Value*>(arena_.get() + lanes.index * slot_stride_);
    }

    [[nodiscard]] const Linear* linear(Slot slot) const {
        return shapes_[slot.index].is_linear ? &shapes_[slot.index].linear : nullptr;
    }
    void set_linear(Slot slot, Linear value) { shapes_[slot.index] = {value, true, false}; }

    /// Makes the slot's lanes hold its value, so that they can be read.
    void spell_out(Slot slot) {
        if (!shapes_[slot.index].is_spelled_out) {
            write_linear(slot);
        }
    }

    /// Call before writing lanes of a register. The others are kept only if `keep_others`.
    void will_write(Slot slot, bool keep_others) {
        if (keep_others) {
            spell_out(slot);
        }
        shapes_[slot.index] = {{}, false, true};
    }

    /// Writes `from & kept_bits` to the active lanes of a register.
    template <typename Value>
    void commit(Lanes<Value> to, Lanes<Value> from, Value kept_bits);

    // ---- The lanes that an action works on

    /// `is_everyone` says that no thread outside the mask is still alive. The mask must outlive its use.
    void activate(const LaneMask& mask, bool is_everyone);

    /// Whole warps that include all active lanes. A loop without side effects may run over all of them.
    [[nodiscard]] size_t first_lane() const { return first_warp_ * warp_size; }
    [[nodiscard]] size_t lane_count() const { return (end_warp_ - first_warp_) * warp_size; }

    /// Calls `visit(first lane of the warp, its active lanes)` for each warp that has any.
    template <typename Visit>
    void for_each_warp(const Visit& visit) const {
        for (size_t warp = first_warp_; warp < end_warp_; ++warp) {
            if (const uint32_t mask = (*active_)[warp]; mask != 0) {
                visit(warp * warp_size, mask);
            }
        }
    }

    template <typename Visit>
    void for_each_lane(const Visit& visit) const {
        for_each_warp([&](size_t first, uint32_t mask) {
            for (; mask != 0; mask &= mask - 1) {
                visit(first + std::countr_zero(mask));
            }
        });
    }

    // ---- Memory

    /// Where a space starts among generic addresses; 0 for global memory.
    static uint64_t window(ptx::Space space);
    static ptx::Space space_at(uint64_t generic_address);

    /// The host's address for an access by one lane, which must be aligned to its size. Throws the fault otherwise.
    std::byte* reach(ptx::Space space, size_t lane, uint64_t address, size_t bytes, Access access) {
        const bool is_as_last = space == last_.space && lane - last_.first_lane < last_.lanes &&
                                last_.region.holds(address, bytes) && (address & (bytes - 1)) == 0 &&
                                (access == Access::read || last_.region.writable);
        return is_as_last ? last_.region.at(address) : look_up(space, lane, address, bytes, access);
    }

    [[nodiscard]] Pacer& pacer() { return pacer_; }

    /// Such as "thread 3 of group 0".
    [[nodiscard]] std::string describe(size_t lane) const;

private:
    struct Shape {
        Linear linear;
        bool is_linear = false;
        bool is_spelled_out = true;
    };

    /// The memory of the last access, at the addresses that it used, and the lanes that share it.
    struct Reached {
        ptx::Space space = ptx::Space::global;
        size_t first_lane = 0;
        size_t lanes = 0;
        Region region;
    };

    void write_linear(Slot slot);
    std::byte* look_up(ptx::Space space, size_t lane, uint64_t address, size_t bytes, Access access);
    Region region(ptx::Space space, size_t lane, uint64_t address);

    const Program& program_;
    uint32_t most_groups_;
    uint32_t threads_;
    uint32_t lanes_per_group_;
    size_t slot_stride_;
    std::unique_ptr<std::byte[], void (*)(void*)> arena_;
    std::vector<Shape> shapes_;

    const LaunchState* launch_ = nullptr;
    uint64_t first_group_ = 0;
    uint32_t groups_ = 0;
    size_t shared_bytes_ = 0;
    std::vector<std::byte> shared_;
    std::vector<std::byte> local_;
    Reached last_;
    Pacer pacer_;

    const LaneMask* active_ = nullptr;
    bool is_everyone_ = false;
    size_t first_warp_ = 0;
    size_t end_warp_ = 0;
};

}  // namespace assay::model
