#include <utility>

#include "runtime/api/state.hpp"
#include "support/fail.hpp"

namespace assay {

StreamState::StreamState(RuntimeState& runtime, Kind kind)
    : owner_(kind == Kind::default_stream ? nullptr : runtime.shared_from_this()),
      runtime_(runtime),
      kind_(kind),
      queue_(runtime.backend->make_queue(Backend::QueueUse::stream)) {
    if (kind == Kind::blocking) {
        const std::lock_guard lock(runtime.mutex);
        runtime.blocking_streams.insert(this);
    }
}

StreamState::~StreamState() {
    const std::lock_guard lock(runtime_.mutex);
    leave_capture();
    if (runtime_.blocking_streams.erase(this) != 0) {
        try {
            runtime_.default_stream.follow(*this, followed_by_default_);
        } catch (const Error&) {
            // The device has faulted, and the next call says so.
        }
    }
}

void StreamState::follow(StreamState& other, uint64_t& followed) {
    if (const uint64_t latest = other.submissions_; latest != followed) {
        if (!other.progress_) {
            other.progress_ = runtime_.backend->make_marker(false);
        }
        other.queue_->record(*other.progress_);
        queue_->wait(*other.progress_);
        followed = latest;
    }
}

void StreamState::follow_implicit_order() {
    if (kind_ == Kind::blocking) {
        follow(runtime_.default_stream, followed_of_default_);
    } else if (kind_ == Kind::default_stream) {
        for (StreamState* other : runtime_.blocking_streams) {
            other->forbid_capture(Status::capture_implicit,
                                  "the default stream would wait for a stream that is capturing; use another stream, "
                                  "or capture on a non-blocking one");
            follow(*other, other->followed_by_default_);
        }
    }
}

void StreamState::forbid_capture(Status status, std::string_view reason) const {
    if (capture_) {
        capture_->invalidate(status, reason);
    }
}

void StreamState::submit(Command&& command) {
    {
        const std::lock_guard lock(runtime_.mutex);
        if (capture_) {
            return capture_->add(std::move(command), frontier_);
        }
        follow_implicit_order();
        count(command, runtime_.counters);
    }
    queue_->submit(std::move(command));
    ++submissions_;
}

void StreamState::replay(GraphState& graph) {
    {
        const std::lock_guard lock(runtime_.mutex);
        forbid_capture(Status::capture_unsupported, "a graph cannot be launched into a capture; repeat its work there");
        follow_implicit_order();
        ++runtime_.counters.graph_launches;
        runtime_.counters.launches += graph.work.launches;
        runtime_.counters.copies += graph.work.copies;
        runtime_.counters.fills += graph.work.fills;
    }
    queue_->replay(graph.replay());
    ++submissions_;
}

void StreamState::record(EventState& event) {
    const std::lock_guard lock(runtime_.mutex);
    if (capture_) {
        capture_->require_valid();
        event.capture = capture_;
        event.frontier = frontier_;
        return;
    }
    follow_implicit_order();
    queue_->record(*event.marker);
    event.capture.reset();
    event.is_recorded = true;
}

void StreamState::wait(EventState& event) {
    const std::lock_guard lock(runtime_.mutex);
    if (event.capture) {
        join(event.capture->lock());
        Capture::join(frontier_, event.frontier);
    } else if (event.is_recorded) {
        forbid_capture(Status::capture_isolation,
                       "captured work cannot wait for an event from outside the capture; wait before it begins");
        follow_implicit_order();
        queue_->wait(*event.marker);
        ++submissions_;
    }
}

void StreamState::join(const std::shared_ptr<Capture>& capture) {
    if (!capture) {
        bad_input("the event was last recorded in a capture that has ended; record it again");
    }
    capture->require_valid();
    if (kind_ == Kind::default_stream) {
        capture->invalidate(Status::capture_implicit, "the default stream cannot join a capture; use another");
    }
    if (capture != capture_) {
        forbid_capture(Status::capture_merge, "a stream cannot be in two captures; end one first");
    }
    capture_ = capture;
    runtime_.capturing_streams.insert(this);
}

Queue& StreamState::queue_to_await() {
    const std::lock_guard lock(runtime_.mutex);
    forbid_capture(Status::capture_unsupported, "the host cannot wait for a stream that is capturing; end the capture");
    if (kind_ == Kind::default_stream) {
        follow_implicit_order();
    }
    return *queue_;
}

bool StreamState::if_capturing(const std::function<void(Capture&, Frontier&)>& visit) {
    const std::lock_guard lock(runtime_.mutex);
    if (capture_) {
        visit(*capture_, frontier_);
    }
    return capture_ != nullptr;
}

void StreamState::begin_capture(const std::shared_ptr<Capture>& capture, Frontier frontier) {
    const std::lock_guard lock(runtime_.mutex);
    if (kind_ == Kind::default_stream) {
        fail(Status::capture_unsupported, "the default stream cannot capture; make another");
    }
    if (capture_) {
        fail(Status::illegal_state, "the stream is capturing already");
    }
    join(capture);
    frontier_ = std::move(frontier);
    began_capture_ = true;
}

std::vector<GraphNode> StreamState::end_capture() {
    const std::lock_guard lock(runtime_.mutex);
    if (!capture_) {
        fail(Status::illegal_state, "the stream is not capturing");
    }
    if (!began_capture_) {
        capture_->invalidate(Status::capture_unmatched, "a capture must end on the stream that began it");
    }
    const std::shared_ptr<Capture> capture = capture_;
    const Frontier last = frontier_;
    leave_capture();
    std::vector<GraphNode> nodes = capture->finish(last);
    ++runtime_.counters.captures;
    return nodes;
}

/// When the stream that began it leaves, all do.
void StreamState::leave_capture() {
    const std::shared_ptr<Capture> capture = capture_;
    const bool ends_it = std::exchange(began_capture_, false);
    std::erase_if(runtime_.capturing_streams, [&](StreamState* stream) {
        const bool leaves = stream == this || (ends_it && stream->capture_ == capture);
        if (leaves) {
            stream->capture_.reset();
            stream->frontier_.clear();
        }
        return leaves;
    });
}

Stream::CaptureState StreamState::capture_state() const {
    const std::lock_guard lock(runtime_.mutex);
    if (!capture_) {
        return Stream::CaptureState::none;
    }
    return capture_->is_invalidated() ? Stream::CaptureState::invalidated : Stream::CaptureState::active;
}

}  // namespace assay
