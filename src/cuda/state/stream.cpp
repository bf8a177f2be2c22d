#include "cuda/state/stream.hpp"

#include <algorithm>
#include <chrono>
#include <vector>

#include "cuda/state/caller.hpp"
#include "cuda/state/card.hpp"
#include "cuda/state/handles.hpp"
#include "cuda/state/stream_capture.hpp"

namespace assay::libcuda {
namespace {

constexpr uintptr_t legacy_handle = 1;
constexpr uintptr_t per_thread_handle = 2;

const std::shared_ptr<Stream>& legacy_stream() {
    static const auto* const stream = new std::shared_ptr(std::make_shared<Stream>(
        Stream{.state = {device().shared_from_this(), &device().default_stream}, .id = new_id()}));
    return *stream;
}

std::shared_ptr<Stream> stream_of_thread() {
    struct Release {
        ~Release() {
            Handles<Stream>::remove_if([this](const Stream& stream) { return stream.id == id; });
        }
        uint64_t id = 0;
    };
    thread_local const Stream* handle = nullptr;
    thread_local Release release;
    std::shared_ptr<Stream> stream = Handles<Stream>::look_up(handle);
    if (!stream || stream->id != release.id) {
        handle = make_stream(0, 0);
        stream = Handles<Stream>::find(handle);
        release.id = stream->id;
    }
    return stream;
}

}  // namespace

void Stream::submit(Work work) const {
    std::vector<Command> commands = commands_of(work);
    if (add_to_capture(*this, work)) {
        return;
    }
    for (Command& command : commands) {
        submit(std::move(command));
    }
}

void Stream::submit(Command&& command) const {
    advance_clock(duration_of(command));
    state->submit(std::move(command));
}

void Stream::synchronize() const {
    wait_on_host([this] { state->queue_to_await().synchronize(); });
}

void Event::record_on(const Stream& stream) {
    constexpr std::chrono::microseconds tick{2};
    stream.state->record(*state);
    time = advance_clock(tick);
}

Stream* make_stream(unsigned flags, int priority) {
    using enum StreamState::Kind;
    Context& owner = context();
    require_flags(flags, non_blocking_flag);
    const auto state = std::make_shared<StreamState>(device(), flags == non_blocking_flag ? non_blocking : blocking);
    return Handles<Stream>::add(std::make_shared<Stream>(
        Stream{state, flags, std::clamp(priority, card::highest_priority, 0), new_id(), &owner}));
}

std::shared_ptr<Stream> stream_at(const Stream* handle) {
    const auto number = reinterpret_cast<uintptr_t>(handle);
    if (number > per_thread_handle) {
        device();
        throw_any_fault();
        return Handles<Stream>::find(handle);
    }
    context();
    return number == legacy_handle || (number == 0 && !caller().has_own_default_stream) ? legacy_stream()
                                                                                        : stream_of_thread();
}

std::shared_ptr<Event> event_at(const Event* handle) {
    device();
    throw_any_fault();
    return Handles<Event>::find(handle);
}

void wait_on_host(const std::function<void()>& wait) {
    try {
        wait();
    } catch (const Error&) {
        show_kernel_output();
        throw;
    }
    show_kernel_output();
    trim_pools();
}

void release_streams_of(const Context& context) {
    Handles<Stream>::remove_if([&](const Stream& stream) { return stream.context == &context; });
    Handles<Event>::remove_if([&](const Event& event) { return event.context == &context; });
}

}  // namespace assay::libcuda
