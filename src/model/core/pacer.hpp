#pragma once

#include <array>
#include <cstdint>
#include <utility>

namespace assay::model {

enum class Pause { done, waiting, long_run, for_turn, stuck };

/// Tells a batch when to pause. Looking at one address again and again, without changing it, counts as waiting.
class Pacer {
public:
    void reset() { *this = {}; }

    void note_look_at(uint64_t address) {
        uint64_t& last = looked_at_[(address / sizeof(uint32_t)) % looked_at_.size()];
        has_looked_again_ |= std::exchange(last, address) == address;
    }

    /// Some threads wait for others of the same batch, such as at an mbarrier.
    void note_failed_test() { has_failed_test_ = has_polled_ = true; }

    // Each says whether that happened since it was last called.
    bool take_failed_test() { return std::exchange(has_failed_test_, false); }
    bool take_any_wait() { return std::exchange(has_polled_, false); }

    /// Call it at each jump back. Returns `done` if the batch may go straight on.
    Pause after_jump_back() {
        constexpr uint64_t jumps_of_a_wait = 8;
        constexpr uint64_t jumps_of_a_long_run = 1 << 12;  // A kernel may wait through plain loads too.
        if (++jumps_ % jumps_of_a_wait == 0 && std::exchange(has_looked_again_, false)) {
            has_polled_ = true;
            return Pause::waiting;
        }
        return jumps_ % jumps_of_a_long_run == 0 ? Pause::long_run : Pause::done;
    }

private:
    std::array<uint64_t, 7> looked_at_{};
    bool has_looked_again_ = false;
    bool has_failed_test_ = false;
    bool has_polled_ = false;
    uint64_t jumps_ = 0;
};

}  // namespace assay::model
