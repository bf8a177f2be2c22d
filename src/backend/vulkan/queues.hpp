#pragma once

#include "backend/host/task_thread.hpp"
#include "backend/vulkan/timeline.hpp"

namespace assay::vulkan {

/// Streams, events and graphs on a device's one queue.
///
/// A submission that waited for something not yet submitted would hold up every stream behind it. So a stream that
/// meets a host function, or an event of such a stream, hands its work to a thread, which submits each part when it
/// can.
class Queues {
public:
    Queues(Context& context, Memory& memory) : context_(context), memory_(memory) {}

    std::unique_ptr<Queue> make_queue(Backend::QueueUse use);
    std::unique_ptr<Marker> make_marker(bool is_timed);
    std::shared_ptr<Replay> instantiate(const std::vector<GraphNode>& nodes);
    void synchronize();

    struct Stream;

private:
    Context& context_;
    Memory& memory_;
    std::mutex mutex_;

    /// A stream stays after its queue has gone, until its work is done.
    std::vector<std::shared_ptr<Stream>> streams_;
};

}  // namespace assay::vulkan
