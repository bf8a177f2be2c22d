#pragma once

#include <functional>
#include <memory>
#include <set>
#include <thread>
#include <vector>

#include "cuda/state/graph.hpp"
#include "cuda/state/stream.hpp"

namespace assay::libcuda {

/// CUstreamCaptureMode. It says whose captures forbid a thread's unsafe calls.
enum class CaptureMode { global, of_thread, relaxed };

/// A capture into a graph that the program can see and add to. Its frontiers hold the numbers of that graph's nodes.
class GraphCapture final : public Capture {
public:
    GraphCapture(std::shared_ptr<Graph> into, CaptureMode its_mode);

    std::vector<GraphNode> finish(const Frontier& frontier) override;

    const std::shared_ptr<Graph> graph;
    const CaptureMode mode;
    const uint64_t id;
    const std::thread::id thread = std::this_thread::get_id();
    std::set<size_t> unjoined;  ///< Captured nodes that nothing depends on yet.

    /// For the caller to read.
    std::vector<Node*> shown_nodes;
    std::vector<EdgeData> shown_edges;
};

/// Calls `visit` if the stream is capturing, and returns whether it is.
bool if_capturing(const Stream& stream, const std::function<void(GraphCapture&, Frontier&)>& visit);

/// False, and `work` untouched, if the stream is not capturing.
bool add_to_capture(const Stream& stream, Work& work);

void begin_capture(const Stream& stream, const std::shared_ptr<Graph>& graph, const Frontier& after, CaptureMode mode);
Graph* end_capture(const Stream& stream);

CaptureMode& capture_mode_of_thread();

/// For a call that may wait for the device. Throws an Error, and invalidates the captures, if any forbids it.
void require_no_strict_capture();

/// Whether the process has PyTorch, with each tensor as an allocation of its own.
bool has_pytorch_without_its_cache();

/// PyTorch allocates and frees during a capture when each tensor is an allocation. Its own allocator would keep such
/// memory for the graph, so here the graphs do. False where that is not what is going on.
bool keep_for_pytorchs_captures(const std::shared_ptr<Allocation>& allocation);

}  // namespace assay::libcuda
