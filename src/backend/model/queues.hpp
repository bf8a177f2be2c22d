#pragma once

#include <atomic>

#include "backend/model/task_thread.hpp"
#include "model/address_space.hpp"
#include "runtime/backend.hpp"

namespace assay::model {

/// The model's streams, events and graphs. A stream is a thread, so it runs beside the host as a GPU's does.
/// After a fault all of them skip their work, and every later call throws that fault.
class Queues {
public:
    explicit Queues(const AddressSpace& memory) : memory_(memory) {}

    std::unique_ptr<Queue> make_queue(Backend::QueueUse use);
    std::unique_ptr<Marker> make_marker();
    static std::shared_ptr<Replay> instantiate(const std::vector<GraphNode>& nodes);
    void synchronize();

private:
    class ModelMarker;
    class ImmediateQueue;
    class ThreadQueue;

    void execute_unless_faulted(const Command& command) noexcept;
    void throw_any_fault() const;

    const AddressSpace& memory_;
    std::mutex mutex_;
    std::optional<Error> fault_;
    std::atomic<bool> has_fault_ = false;

    /// A thread stays after its queue has gone, until its work is done.
    std::vector<std::shared_ptr<TaskThread>> threads_;
};

}  // namespace assay::model
