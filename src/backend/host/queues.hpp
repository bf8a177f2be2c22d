#pragma once

#include <atomic>

#include "backend/host/task_thread.hpp"
#include "runtime/backend.hpp"
#include "runtime/timeline.hpp"

namespace assay::host {

/// Carries out one command, to its end. Threads call it at once.
using Executor = std::function<void(const Command& command, Backend::QueueUse use, const Timeline::Moment& moment)>;

/// The Error of a command, with the place that a Device would leave to its caller.
Error with_place(const Error& error, const Command& command);

/// Streams, events and graphs for a device that has only an Executor. A stream is a thread, so it runs beside the host.
/// After a fault all of them skip their work, and every later call throws that fault.
class Queues {
public:
    explicit Queues(Executor execute) : execute_(std::move(execute)) {}

    std::unique_ptr<Queue> make_queue(Backend::QueueUse use);
    std::unique_ptr<Marker> make_marker();
    static std::shared_ptr<Replay> instantiate(const std::vector<GraphNode>& nodes);
    void synchronize();

private:
    class HostMarker;
    class ImmediateQueue;
    class ThreadQueue;

    void execute_unless_faulted(const Command& command, const Timeline::Moment& moment) noexcept;
    void throw_any_fault() const;

    Executor execute_;
    Timeline timeline_;
    std::mutex mutex_;
    std::optional<Error> fault_;
    std::atomic<bool> has_fault_ = false;

    /// A thread stays after its queue has gone, until its work is done.
    std::vector<std::shared_ptr<TaskThread>> threads_;
};

}  // namespace assay::host
