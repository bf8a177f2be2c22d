#pragma once

#include <cstdint>

namespace assay::model {

/// The time that a batch's threads see, which has nothing to do with a chip's. It moves only when they read it or
/// sleep.
class Clock {
public:
    static constexpr uint64_t cycles_per_nanosecond = 2;

    void reset() { *this = {}; }

    uint64_t read_nanoseconds() {
        constexpr uint64_t nanoseconds_per_look = 1000;
        ++looks_;
        sleep(nanoseconds_per_look);
        return own_ + skipped_;
    }

    void sleep(uint64_t nanoseconds) { own_ += is_stopped_ ? 0 : nanoseconds; }
    void set_stopped(bool is_stopped) { is_stopped_ = is_stopped; }

    /// The time, in all, that the whole grid has skipped while it stood still.
    void set_skipped(uint64_t nanoseconds) { skipped_ = nanoseconds; }

    [[nodiscard]] uint64_t looks() const { return looks_; }

private:
    uint64_t own_ = 0;
    uint64_t skipped_ = 0;
    uint64_t looks_ = 0;
    bool is_stopped_ = false;
};

}  // namespace assay::model
