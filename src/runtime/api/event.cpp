#include "runtime/api/state.hpp"
#include "support/fail.hpp"
#include "support/polling.hpp"

namespace assay {

void EventState::require_real() {
    const std::lock_guard lock(runtime->mutex);
    if (!capture) {
        return;
    }
    if (const std::shared_ptr<Capture> ongoing = capture->lock()) {
        ongoing->invalidate(Status::captured_event, "the host cannot wait for an event in a capture");
    }
    bad_input("the event was last recorded in a capture, so it is never reached; record it again");
}

bool EventState::is_done() {
    require_real();
    return marker->is_reached();
}

void EventState::synchronize() {
    require_real();
    runtime->count_host_wait();
    marker->synchronize();
}

std::optional<Seconds> EventState::since(EventState& start) {
    runtime->require_own(*start.runtime, "event");
    for (EventState* event : {&start, this}) {
        event->require_real();
        const std::lock_guard lock(runtime->mutex);
        if (!event->is_timed || !event->is_recorded) {
            fail(Status::invalid_handle, "an event that is not {} has no time", event->is_timed ? "recorded" : "timed");
        }
    }
    if (!start.is_done() || !is_done()) {
        return std::nullopt;
    }
    return marker->since(*start.marker);
}

bool Event::is_done() const {
    return state_->is_done();
}

void Event::synchronize() const {
    state_->synchronize();
}

bool Event::wait_for(Seconds patience) const {
    state_->runtime->count_host_wait();
    return poll_for(patience, [this] { return is_done(); });
}

std::optional<Seconds> Event::since(const Event& start) const {
    return state_->since(*start.state_);
}

}  // namespace assay
