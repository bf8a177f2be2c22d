#pragma once

#include <vector>

#include "model/core/batch.hpp"

namespace assay::model {

/// Proves that a batch can never go on by itself: all its threads have had their turns, none has changed any memory,
/// and each is where it was before, with the same registers. A loop that counts its rounds is never proven so.
class WaitProbe {
public:
    explicit WaitProbe(Batch& batch) : batch_(batch) {}

    void reset();

    /// Call it after every so many jumps back. It starts to run once the batch has only read for long.
    void consider(uint64_t jumps);

    [[nodiscard]] bool is_running() const { return is_running_; }

    /// While it runs, each loop must give way at each jump back, and then call this. `schedule` is a hash of where the
    /// threads are. Returns whether the proof is complete.
    bool after_jump_back(size_t schedule, const LaneMask& alive);

    /// The jumps back since the batch last changed global memory.
    [[nodiscard]] uint64_t quiet_jumps() const { return quiet_jumps_; }

    // What the proven cycle reads.
    [[nodiscard]] const std::vector<Look>& looks() const { return looks_; }
    [[nodiscard]] bool reads_clock() const { return reads_clock_; }

private:
    /// The parts are the registers, and then the local memory.
    size_t hash_of(size_t part, const LaneMask& alive);
    void take_snapshot(size_t schedule, const LaneMask& alive);
    bool is_as_snapshot(const LaneMask& alive);
    void stop();

    Batch& batch_;
    Traffic traffic_;
    uint64_t quiet_jumps_ = 0;
    uint64_t jumps_since_probe_ = 0;
    unsigned failures_ = 0;

    bool is_running_ = false;
    uint64_t jumps_ = 0;
    uint64_t most_jumps_ = 0;
    size_t schedule_ = 0;
    std::vector<size_t> snapshot_;
    size_t restless_part_ = 0;  // It differed last time, so it is compared first.
    uint64_t clock_looks_ = 0;
    bool reads_clock_ = false;
    std::vector<Look> looks_;
};

}  // namespace assay::model
