#include <chrono>
#include <memory>
#include <optional>

#include "cuda/calls/export.hpp"
#include "cuda/state/handles.hpp"
#include "cuda/state/stream_capture.hpp"

namespace assay::libcuda {
namespace {

/// In a capture, it makes a node of the graph, where otherwise an event only orders other nodes.
constexpr unsigned external_flag = 1;

void create_event(Event** event, unsigned flags) {
    constexpr unsigned blocking_flag = 1;
    constexpr unsigned untimed_flag = 2;
    constexpr unsigned shared_flag = 4;
    Context& owner = context();
    const bool is_timed = (flags & untimed_flag) == 0;
    require_flags(flags, blocking_flag | untimed_flag | (is_timed ? 0 : shared_flag));
    Event*& result = given(event);
    result = Handles<Event>::add(std::make_shared<Event>(device().make_event(is_timed), &owner));
}

void destroy_event(const Event* event) {
    event_at(event);
    Handles<Event>::remove(event);
}

void add_external_node(const Stream& stream, Work work, unsigned flags) {
    require_flags(flags, external_flag);
    if (!add_to_capture(stream, work)) {
        refuse(Code::illegal_state, "an event can be external only in a capture");
    }
}

void record_event(const Event* event, const Stream* handle, unsigned flags) {
    const std::shared_ptr<Stream> stream = stream_at(handle);
    flags == 0 ? event_at(event)->record_on(*stream) : add_external_node(*stream, RecordWork{event_at(event)}, flags);
}

void wait_for_event(const Stream* handle, const Event* event, unsigned flags) {
    const std::shared_ptr<Stream> stream = stream_at(handle);
    flags == 0 ? stream->state->wait(*event_at(event)->state)
               : add_external_node(*stream, WaitWork{event_at(event)}, flags);
}

/// For the host to wait on.
std::shared_ptr<EventState> real_event_at(const Event* handle) {
    const std::shared_ptr<EventState> event = event_at(handle)->state;
    event->require_real();
    require_no_strict_capture();
    return event;
}

void synchronize_event(const Event* event) {
    wait_on_host([event] { real_event_at(event)->synchronize(); });
}

Code get_elapsed_time(float* milliseconds, const Event* start_handle, const Event* end_handle) {
    const std::shared_ptr<Event> start = event_at(start_handle);
    const std::shared_ptr<Event> end = event_at(end_handle);
    const std::optional<Seconds> time = end->state->since(*start->state);
    if (!time) {
        return Code::not_ready;
    }
    const Seconds shown = is_emulated ? end->time.load() - start->time.load() : *time;
    given(milliseconds) = std::chrono::duration<float, std::milli>(shown).count();
    return Code::success;
}

}  // namespace

ASSAY_BOTH(cuEventCreate, cudaEventCreateWithFlags, create_event);
ASSAY_RUNTIME(cudaEventCreate, [](Event** event) { create_event(event, 0); });
ASSAY_BOTH(cuEventDestroy_v2, cudaEventDestroy, destroy_event);
ASSAY_DRIVER(cuEventDestroy, destroy_event);
ASSAY_BOTH(cuEventRecordWithFlags, cudaEventRecordWithFlags, record_event);
ASSAY_BOTH(cuEventRecord, cudaEventRecord,
           [](const Event* event, const Stream* stream) { record_event(event, stream, 0); });
ASSAY_BOTH(cuStreamWaitEvent, cudaStreamWaitEvent, wait_for_event);
ASSAY_BOTH(cuEventQuery, cudaEventQuery,
           [](const Event* event) { return real_event_at(event)->is_done() ? Code::success : Code::not_ready; });
ASSAY_BOTH(cuEventSynchronize, cudaEventSynchronize, synchronize_event);
ASSAY_BOTH(cuEventElapsedTime, cudaEventElapsedTime, get_elapsed_time);
ASSAY_BOTH(cuEventElapsedTime_v2, cudaEventElapsedTime_v2, get_elapsed_time);

}  // namespace assay::libcuda
