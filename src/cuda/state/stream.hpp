#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>

#include "cuda/state/emulation.hpp"
#include "cuda/state/work.hpp"

namespace assay::libcuda {

struct Stream {
    std::shared_ptr<StreamState> state;
    unsigned flags = 0;
    int priority = 0;
    uint64_t id = 0;
    Context* context = nullptr;
    std::map<int, AttributeValue> attributes;  ///< All are hints.

    /// During a capture this adds a node instead.
    void submit(Work work) const;

    void submit(Command&& command) const;
    void synchronize() const;
};

struct Event {
    Event(std::shared_ptr<EventState> made, Context* owner) : state(std::move(made)), context(owner) {}

    std::shared_ptr<EventState> state;
    Context* context = nullptr;
    std::atomic<Nanoseconds> time = Nanoseconds::zero();  ///< By the emulation's clock.

    void record_on(const Stream& stream);
};

inline constexpr unsigned non_blocking_flag = 1;

Stream* make_stream(unsigned flags, int priority);

/// Null and the two built-in handles stand for streams too.
std::shared_ptr<Stream> stream_at(const Stream* handle);
std::shared_ptr<Event> event_at(const Event* handle);

/// Calls `wait`, and then does what the driver does whenever the host has waited, even for a fault.
void wait_on_host(const std::function<void()>& wait);

/// With its events.
void release_streams_of(const Context& context);

}  // namespace assay::libcuda
