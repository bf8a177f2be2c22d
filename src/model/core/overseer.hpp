#pragma once

#include <atomic>
#include <chrono>

#include "model/core/launch_state.hpp"

namespace assay::model {

/// Keeps the time of a launch, and shows how far it has got. Threads may share it.
class Overseer {
public:
    explicit Overseer(const LaunchState& launch) : launch_(launch) {}
    Overseer(const Overseer&) = delete;
    Overseer& operator=(const Overseer&) = delete;
    ~Overseer();

    /// Only for what cannot happen for ever, such as the end of a group.
    void note_progress(uint64_t ended_groups = 0);

    /// Throws an Error after too long without progress, or if the user interrupts.
    void check(int line = 0);

private:
    using Time = std::chrono::steady_clock::time_point;

    const LaunchState& launch_;
    const Time start_ = std::chrono::steady_clock::now();
    std::atomic<Time> last_progress_ = start_;
    std::atomic<Time> last_shown_ = start_;
    std::atomic<uint64_t> ended_groups_ = 0;
};

}  // namespace assay::model
