#include "model/core/overseer.hpp"

#include "runtime/launch.hpp"
#include "support/interrupt.hpp"
#include "support/launch_progress.hpp"

namespace assay::model {

Overseer::~Overseer() {
    if (last_shown_.load() != start_) {
        tell_launch_observer(launch_.grid.count(), launch_.grid.count());
    }
}

void Overseer::note_progress(uint64_t ended_groups) {
    ended_groups_ += ended_groups;
    last_progress_ = std::chrono::steady_clock::now();
}

void Overseer::check(int line) {
    constexpr Seconds interval_of_showing{1};
    check_interrupt();
    const Time now = std::chrono::steady_clock::now();
    if (now - last_progress_.load() > launch_.timeout) {
        throw_timeout(launch_.timeout, line);
    }
    if (Time shown = last_shown_;
        now - shown > interval_of_showing && last_shown_.compare_exchange_strong(shown, now)) {
        tell_launch_observer(ended_groups_, launch_.grid.count());
    }
}

}  // namespace assay::model
