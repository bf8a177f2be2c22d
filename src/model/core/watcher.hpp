#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "model/core/program.hpp"

namespace assay::model {

/// An access that was within bounds.
struct Touch {
    enum class Role : uint8_t {
        data,
        description,  ///< Of a tensor, for a copy.
        // Of a barrier in memory:
        barrier,
        arrival,
        transaction,  ///< A change of the bytes that it expects.
        passed_test,
    };

    std::byte* memory = nullptr;
    uint64_t address = 0;
    uint32_t lane = 0;
    uint32_t bytes = 0;
    uint32_t lanes = 1;  ///< So many from `lane` on each reach the next equal part of the bytes. 0 if it has a Spread.
    Space space = Space::global;  ///< Never generic or cluster.
    Access access = Access::read;
    Role role = Role::data;
    bool ends_phase = false;
};

/// Makes a touch stand for one by each of some lanes of its warp, at their offsets from its address.
struct Spread {
    Spread(uint32_t of_warp, uint32_t stride) : lanes(of_warp), lane_stride(stride) {}

    [[nodiscard]] std::byte* memory_of(const Touch& touch, unsigned lane) const {
        return touch.memory + offsets[lane] + size_t{lane} * lane_stride;
    }

    std::array<uint32_t, warp_size> offsets;
    uint32_t lanes;
    uint32_t lane_stride;  ///< From one lane's local memory to the next one's; else 0.
};

struct Touches {
    std::vector<Touch> all;
    std::vector<Spread> spreads;         ///< Of those that have one, in their order.
    std::vector<std::byte> overwritten;  ///< What was there before each write among them, one after another.
};

/// Sees all that the threads of one batch do, as the scheduler has it do their work. It may throw a fault.
class BatchWatcher {
public:
    enum class Stage : uint8_t { arrival, exchange, main };

    virtual ~BatchWatcher() = default;

    /// In place of `Step::shortcut`.
    virtual bool take_shortcut(const Step& step) = 0;

    /// When every thread comes to a plain barrier at once. Returns whether it needs to hear no more of that.
    virtual bool take_barrier(const Step& step) = 0;

    /// Otherwise, before the step. Of the lanes that are here, `taken` have passed its guard.
    virtual void on_step(const Step& step, const LaneMask& here, const LaneMask& taken) = 0;

    /// Must run the actions, for the batch's active lanes. There may be none.
    virtual void run(const Step& step, Stage stage, std::span<const Action> actions) = 0;

    /// Of a numbered barrier. Warps and groups count within the batch.
    virtual void on_barrier_arrival(size_t warp, uint32_t number) = 0;
    virtual void on_barrier_end(size_t group, uint32_t number, std::span<const size_t> waiting_warps) = 0;

    /// An action leaves a value there that the chip does not define.
    virtual void on_undefined(Word word, size_t lane) = 0;

    /// Of a block that a thread has from the heap.
    virtual void on_allocation(uint64_t address, uint64_t bytes) = 0;

    /// While the memory diverts accesses, they go where this says.
    virtual std::byte* divert(const Touch& touch) = 0;

    virtual void on_exit(const LaneMask& lanes) = 0;
    virtual void on_end() = 0;
};

/// Of a launch. The host's threads call it at once.
class Watcher {
public:
    virtual ~Watcher() = default;

    /// The result must last until its `on_end`, or to the end of the launch.
    virtual BatchWatcher& on_start(Batch& batch) = 0;
};

}  // namespace assay::model
