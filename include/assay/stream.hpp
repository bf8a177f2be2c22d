#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>

#include "assay/kernel.hpp"

namespace assay {

struct EventState;
struct GraphState;
class StreamState;

/// A point in a stream's work. One that was never recorded counts as done.
class Event {
public:
    [[nodiscard]] bool is_done() const;
    void synchronize() const;

    /// Returns whether it was done in time. The work goes on either way.
    [[nodiscard]] bool wait_for(Seconds patience) const;

    /// By the device's clock; nothing while either is pending. Both must be timed events, and recorded.
    [[nodiscard]] std::optional<Seconds> since(const Event& start) const;

private:
    friend class Runtime;
    friend class Stream;

    explicit Event(std::shared_ptr<EventState> state) : state_(std::move(state)) {}

    std::shared_ptr<EventState> state_;
};

/// Captured work. Its arguments and addresses are frozen; memory is read when it runs, and must still exist then.
class Graph {
public:
    /// Launches, copies, fills and host functions. Events only order them.
    [[nodiscard]] size_t node_count() const;

    /// Makes the device's own graph now, as the first launch would.
    void instantiate() const;

private:
    friend class Stream;

    explicit Graph(std::shared_ptr<GraphState> state) : state_(std::move(state)) {}

    std::shared_ptr<GraphState> state_;
};

/// Work that runs in order, while the caller goes on. It is finished even if the stream goes first.
/// A kernel's fault is thrown by a later call, and from then on by all that wait or add work.
class Stream {
public:
    enum class CaptureState { none, active, invalidated };

    /// With ordinary host memory on either side, it may wait for the stream, and is done with that memory on return.
    void copy(CopyTarget to, CopySource from, size_t bytes) const;

    /// A pitch is the distance in bytes from one row to the next.
    void copy_2d(CopyTarget to, size_t to_pitch, CopySource from, size_t from_pitch, Extent extent) const;

    void fill(DevicePointer to, uint8_t value, size_t bytes) const;
    void fill_2d(DevicePointer to, size_t pitch, uint8_t value, Extent extent) const;

    /// Each argument must have the size of its parameter.
    template <typename... Values>
    void launch(const Kernel& kernel, const LaunchShape& shape, const Values&... values) const {
        const std::array<Argument, sizeof...(Values)> arguments{Argument(values)...};
        launch_with(kernel, shape, arguments);
    }
    void launch_with(const Kernel& kernel, const LaunchShape& shape, std::span<const Argument> arguments) const;
    void launch_packed(const Kernel& kernel, const LaunchShape& shape, std::vector<std::byte> arguments) const;

    /// Launches of one graph run one after another, whatever their streams.
    void launch(const Graph& graph) const;

    /// Calls `function` on another thread, in the stream's order. It must not throw or use the runtime.
    void call(std::function<void()> function) const;

    void record(const Event& event) const;

    /// Later work waits for what the event stands for now.
    void wait(const Event& event) const;

    [[nodiscard]] bool is_done() const;
    void synchronize() const;

    /// Returns whether the work was done in time. It goes on either way.
    [[nodiscard]] bool wait_for(Seconds patience) const;

    /// Until `end_capture`, work is noted and not run. A stream that waits for an event of the capture joins it, and
    /// this stream must wait for its work in turn. Waiting on the host for captured work invalidates the capture.
    void begin_capture() const;
    [[nodiscard]] Graph end_capture() const;
    [[nodiscard]] CaptureState capture_state() const;

    /// Captures what `body` does, and ends the capture even if that throws.
    [[nodiscard]] Graph capture(const std::function<void()>& body) const;

private:
    friend class Runtime;

    explicit Stream(std::shared_ptr<StreamState> state) : state_(std::move(state)) {}

    std::shared_ptr<StreamState> state_;
};

}  // namespace assay
