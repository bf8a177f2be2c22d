#pragma once

// Runs the batches of a launch on the host's threads. Mostly each runs to its end. But a GPU holds many groups at once,
// and kernels wait for each other's, so a batch that seems to wait is set aside, and others start or go on.

#include <array>
#include <chrono>
#include <functional>
#include <memory>
#include <utility>

#include "assay/device.hpp"

namespace assay::model {

enum class Pause { done, waiting, long_run };

/// Tells a batch when to pause. Looking at one address again and again, without changing it, counts as waiting.
class Pacer {
public:
    void reset() { *this = {}; }

    void note_look_at(uint64_t address) {
        uint64_t& last = looked_at_[(address / sizeof(uint32_t)) % looked_at_.size()];
        has_looked_again_ |= std::exchange(last, address) == address;
    }

    /// Call it at each jump back. Returns `done` if the batch may go straight on.
    Pause after_jump_back() {
        constexpr uint64_t jumps_of_a_wait = 8;
        constexpr uint64_t jumps_of_a_long_run = 1 << 12;  // A kernel may wait through plain loads too.
        if (++jumps_ % jumps_of_a_wait == 0 && std::exchange(has_looked_again_, false)) {
            return Pause::waiting;
        }
        return jumps_ % jumps_of_a_long_run == 0 ? Pause::long_run : Pause::done;
    }

private:
    std::array<uint64_t, 7> looked_at_{};
    bool has_looked_again_ = false;
    uint64_t jumps_ = 0;
};

/// The registers and memory of one batch of groups at a time.
class BatchMachine {
public:
    virtual ~BatchMachine() = default;
    virtual void start(uint64_t batch) = 0;
    virtual Pause resume() = 0;
};

struct GridPlan {
    uint64_t batches = 0;
    uint64_t batches_per_thread = 1;  ///< Fewer are not worth starting a thread.
    uint64_t resident_batches = 1;    ///< Those that the chip holds at once.
    size_t bytes_per_batch = 0;
    std::chrono::steady_clock::time_point start;
    Seconds timeout{0};

    /// Gives a machine to the calling thread, and takes it back.
    std::function<std::unique_ptr<BatchMachine>()> take_machine;
    std::function<void(std::unique_ptr<BatchMachine>)> keep_machine;
};

/// Batches start in rising order. If some throw, the lowest's exception is thrown.
void run_grid(const GridPlan& plan);

}  // namespace assay::model
