#pragma once

#include <bit>
#include <memory>
#include <span>
#include <tuple>

#include "model/core/clock.hpp"
#include "model/core/launch_state.hpp"
#include "model/core/memory.hpp"
#include "model/core/pacer.hpp"

namespace assay::model {

/// The value base + per_thread x (thread in its group) + per_group x (group in the batch), wrapping.
/// Indices and addresses mostly have this form, and while they do, no lane is touched to compute them.
struct Linear {
    uint64_t base = 0;
    uint64_t per_thread = 0;
    uint64_t per_group = 0;

    [[nodiscard]] bool is_uniform() const { return per_thread == 0 && per_group == 0; }
};

/// What an instruction set keeps for a batch besides its lanes, such as registers that a whole warp shares.
struct ExtraState {
    virtual ~ExtraState() = default;
};

/// Whole groups that run in step: their registers and memory. Each group takes a whole number of warps,
/// and a cluster is never split between batches.
class Batch {
public:
    Batch(const Program& program, uint32_t most_groups, uint32_t threads_per_group);

    Batch(const Batch&) = delete;
    Batch& operator=(const Batch&) = delete;

    [[nodiscard]] bool fits(uint32_t most_groups, uint32_t threads_per_group) const {
        return most_groups == most_groups_ && threads_per_group == threads_;
    }

    /// Starts afresh with `groups` groups, from number `first_group` of the launch.
    void start(const LaunchState& launch, uint64_t first_group, uint32_t groups);

    [[nodiscard]] const Program& program() const { return program_; }
    [[nodiscard]] const LaunchState& launch() const { return *launch_; }
    [[nodiscard]] uint64_t first_group() const { return first_group_; }
    [[nodiscard]] uint32_t groups() const { return groups_; }
    [[nodiscard]] uint32_t most_groups() const { return most_groups_; }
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

    /// For a mask with every thread of the batch.
    void activate_whole(const LaneMask& mask) {
        active_ = &mask;
        is_everyone_ = is_whole_ = true;
        first_warp_ = 0;
        end_warp_ = mask.size();
    }

    /// Calls `work` with those lanes active in place of the present ones.
    template <typename Work>
    void with_active(const LaneMask& mask, const Work& work) {
        const auto before = std::tuple(active_, is_everyone_, is_whole_, first_warp_, end_warp_);
        activate(mask, false);
        work();
        std::tie(active_, is_everyone_, is_whole_, first_warp_, end_warp_) = before;
    }

    /// Does the action for those of the active lanes for which `holds(lane)`.
    template <typename Holds>
    void act_where(const Holds& holds, const Action& action) {
        LaneMask some(active_->size());
        for_each_lane([&](size_t lane) { some[lane / warp_size] |= (holds(lane) ? 1U : 0U) << lane % warp_size; });
        with_active(some, [&] { action(*this); });
    }

    /// Whether `activate_whole` was how the lanes were chosen.
    [[nodiscard]] bool is_whole() const { return is_whole_; }
    [[nodiscard]] const LaneMask& active() const { return *active_; }

    void enter(const Step& step) { step_ = &step; }
    [[nodiscard]] const Step& step() const { return *step_; }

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

    // ---- The rest

    [[nodiscard]] Memory& memory() { return memory_; }

    /// It is made on first use, and lasts from start to start. A program must keep to one type.
    template <typename State>
    State& extra() {
        if (!extra_) {
            extra_ = std::make_unique<State>();
        }
        return static_cast<State&>(*extra_);
    }

    [[nodiscard]] bool has_extra() const { return extra_ != nullptr; }

    [[nodiscard]] BatchWatcher* watcher() const { return watcher_; }
    [[nodiscard]] Pacer& pacer() { return pacer_; }
    [[nodiscard]] Clock& clock() { return clock_; }

    /// For a read through which groups talk to each other.
    void note_strong_read(uint64_t address) {
        pacer_.note_look_at(address);
        memory_.visits().note_synchronisation();
    }

    /// Such as "thread 3 of group 0".
    [[nodiscard]] std::string describe(size_t lane) const;

private:
    struct Shape {
        Linear linear;
        bool is_linear = false;
        bool is_spelled_out = true;
    };

    void write_linear(Slot slot);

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
    Memory memory_{*this};
    std::unique_ptr<ExtraState> extra_;
    BatchWatcher* watcher_ = nullptr;
    Pacer pacer_;
    Clock clock_;

    const LaneMask* active_ = nullptr;
    const Step* step_ = nullptr;
    bool is_everyone_ = false;
    bool is_whole_ = false;
    size_t first_warp_ = 0;
    size_t end_warp_ = 0;
};

}  // namespace assay::model
