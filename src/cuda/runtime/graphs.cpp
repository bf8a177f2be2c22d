#include <algorithm>

#include "cuda/runtime/calls.hpp"

using namespace assay;
using namespace assay::cudart;

/// Only its address matters.
struct CUgraphNode_st {};

struct CUgraph_st {
    Graph graph;
    std::vector<CUgraphNode_st> nodes = std::vector<CUgraphNode_st>(graph.node_count());
};

struct CUgraphExec_st {
    Graph graph;
};

// The modes differ in which unsafe calls they forbid during a capture. Here those calls are safe.
cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
    return call([&] { stream_of(stream).begin_capture(); });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
    return call([&] {
        given(graph) = nullptr;
        *graph =
            Handles<CUgraph_st>::all().add(std::make_shared<CUgraph_st>(CUgraph_st{stream_of(stream).end_capture()}));
    });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
    static_assert(static_cast<int>(Stream::CaptureState::invalidated) == cudaStreamCaptureStatusInvalidated);
    return call([&] { given(status) = static_cast<cudaStreamCaptureStatus>(stream_of(stream).capture_state()); });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
    return call([&] {
        std::vector<CUgraphNode_st>& all = Handles<CUgraph_st>::all().find(graph, cudaErrorInvalidValue)->nodes;
        const size_t room = nodes == nullptr ? 0 : given(count);
        for (size_t index = 0; index < room; ++index) {
            nodes[index] = index < all.size() ? &all[index] : nullptr;
        }
        given(count) = nodes == nullptr ? all.size() : std::min(room, all.size());
    });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    return call([&] { Handles<CUgraph_st>::all().remove(graph, cudaErrorInvalidValue); });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
    return call([&] {
        require_flags(flags, 0);
        cudaGraphExec_t& result = given(executable);
        const CUgraphExec_st made{Handles<CUgraph_st>::all().find(graph, cudaErrorInvalidValue)->graph};
        made.graph.instantiate();
        result = Handles<CUgraphExec_st>::all().add(std::make_shared<CUgraphExec_st>(made));
    });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
    return cudaGraphInstantiate(executable, graph, flags);
}

// An upload only saves the first launch some time, so the launch does it.
cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t stream) {
    return call([&] {
        Handles<CUgraphExec_st>::all().find(executable, cudaErrorInvalidValue);
        stream_of(stream);
    });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
    return call([&] {
        stream_of(stream).launch(Handles<CUgraphExec_st>::all().find(executable, cudaErrorInvalidValue)->graph);
    });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
    return call([&] { Handles<CUgraphExec_st>::all().remove(executable, cudaErrorInvalidValue); });
}
