#pragma once

#include <bit>
#include <memory>
#include <span>
#include <utility>

#include "model/core/clock.hpp"
#include "model/core/launch_state.hpp"
#include "model/core/loop.hpp"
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

    /// It may move when the slot is committed to, or from.
    template <typename Value>
    [[nodiscard]] Value* operator[](Lanes<Value> lanes) const {
        return reinterpret_cast<Value*>(slots_[lanes.index].lanes);
    }

    [[nodiscard]] const Linear* linear(Slot slot) const {
        return slots_[slot.index].is_linear ? &slots_[slot.index].linear : nullptr;
    }

    [[nodiscard]] bool is_uniform(Slot slot) const { return linear(slot) != nullptr && linear(slot)->is_uniform(); }

    void set_linear(Slot slot, Linear value) {
        SlotState& state = slots_[slot.index];
        state.linear = value;
        state.is_linear = true;
        state.spelled_lanes = 0;
    }

    /// Makes the slot's lanes hold its value, so that they can be read.
    void spell_out(Slot slot) {
        if (slots_[slot.index].spelled_lanes != all_lanes) {
            write_linear(slot);
        }
    }

    /// Call before writing lanes of a register. The others are kept only if `keep_others`.
    void will_write(Slot slot, bool keep_others) {
        if (keep_others) {
            spell_out(slot);
        }
        slots_[slot.index].is_linear = false;
        slots_[slot.index].spelled_lanes = all_lanes;
    }

    /// Around a loop into a temporary.
    Loop begin_loop(Slot result, std::span<const Slot> sources);
    void end_loop(const Loop& loop, Slot result) {
        if (loop.is_uniform) {
            set_linear(result, {result.is_wide ? *(*this)[Wide{result.index}] : *(*this)[Word{result.index}]});
        }
    }

    /// Writes `from & kept_bits` to the active lanes of a register. If it `may_take` them, the lanes of `from` may
    /// change hands, and it then holds anything.
    template <typename Value>
    void commit(Lanes<Value> to, Lanes<Value> from, Value kept_bits, bool may_take);

    // ---- The lanes that an action works on

    /// It must outlive its use.
    void activate(const Activation& activation) { activation_ = &activation; }

    /// As `Activation::set`.
    void activate(const LaneMask& mask, bool is_everyone) {
        own_activation_.set(mask, is_everyone);
        activate(own_activation_);
    }

    /// Calls `work` with those lanes active in place of the present ones.
    template <typename Work>
    void with_active(const LaneMask& mask, const Work& work) {
        const Activation* const before = activation_;
        Activation own_before = std::exchange(own_activation_, {});
        activate(mask, false);
        work();
        own_activation_ = std::move(own_before);
        activation_ = before;
    }

    /// Does the action for those of the active lanes for which `holds(lane)`.
    template <typename Holds>
    void act_where(const Holds& holds, const Action& action) {
        LaneMask some(active().size());
        for_each_lane([&](size_t lane) { some[lane / warp_size] |= (holds(lane) ? 1U : 0U) << lane % warp_size; });
        with_active(some, [&] { action(*this); });
    }

    /// Whether `Activation::set_whole` was how the lanes were chosen.
    [[nodiscard]] bool is_whole() const { return activation_->is_whole; }
    [[nodiscard]] const LaneMask& active() const { return *activation_->mask; }

    void enter(const Step& step) { step_ = &step; }
    [[nodiscard]] const Step& step() const { return *step_; }

    /// Whole warps that include all active lanes. A loop without side effects may run over all of them.
    [[nodiscard]] size_t first_lane() const { return activation_->first_warp * warp_size; }
    [[nodiscard]] size_t lane_count() const { return activation_->end_warp * warp_size - first_lane(); }

    /// Calls `visit(first lane of the warp, its active lanes)` for each warp that has any.
    template <typename Visit>
    void for_each_warp(const Visit& visit) const {
        const uint32_t* const masks = active().data();
        for (size_t warp = activation_->first_warp, end = activation_->end_warp; warp < end; ++warp) {
            if (const uint32_t mask = masks[warp]; mask != 0) {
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
    static constexpr uint32_t all_lanes = UINT32_MAX;

    struct SlotState {
        std::byte* lanes = nullptr;
        Linear linear;
        uint32_t spelled_lanes = all_lanes;  // Of a uniform value, it may be just the first few.
        bool is_linear = false;
    };

    void write_linear(Slot slot);
    void write_uniform(Slot slot, uint32_t lanes);

    const Program& program_;
    uint32_t most_groups_;
    uint32_t threads_;
    uint32_t lanes_per_group_;
    size_t slot_stride_;
    std::unique_ptr<std::byte[], void (*)(void*)> arena_;
    std::vector<SlotState> slots_;

    const LaunchState* launch_ = nullptr;
    uint64_t first_group_ = 0;
    uint32_t groups_ = 0;
    Memory memory_{*this};
    std::unique_ptr<ExtraState> extra_;
    BatchWatcher* watcher_ = nullptr;
    Pacer pacer_;
    Clock clock_;

    Activation own_activation_;
    const Activation* activation_ = &own_activation_;
    const Step* step_ = nullptr;
};

}  // namespace assay::model
