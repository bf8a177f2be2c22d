#include <algorithm>
#include <memory>
#include <mutex>
#include <utility>

#include "cuda/calls/export.hpp"
#include "cuda/state/handles.hpp"
#include "cuda/state/stream_capture.hpp"

namespace assay::libcuda {
namespace {

using CaptureState = assay::Stream::CaptureState;

void begin_new_capture(const Stream* stream, CaptureMode mode) {
    begin_capture(*stream_at(stream), std::make_shared<Graph>(), {}, mode);
}

void begin_capture_into(const Stream* stream, const Graph* handle, const Node* const* after, const EdgeData* /*edges*/,
                        size_t count, CaptureMode mode) {
    const std::shared_ptr<Graph> graph = graph_at(handle);
    begin_capture(*stream_at(stream), graph, graph->numbers_of(after, count), mode);
}

void finish_capture(const Stream* stream, Graph** graph) {
    offer(graph, nullptr);
    offer(graph, end_capture(*stream_at(stream)));
}

void get_capture_state(const Stream* handle, CaptureState* state) {
    const std::shared_ptr<Stream> stream = stream_at(handle);
    RuntimeState& runtime = device();
    if (stream->state.get() == &runtime.default_stream) {
        const std::lock_guard lock(runtime.mutex);
        if (std::ranges::any_of(runtime.capturing_streams,
                                [&](StreamState* other) { return runtime.blocking_streams.contains(other); })) {
            refuse(Code::capture_implicit, "the legacy stream cannot be used while a blocking stream is capturing");
        }
    }
    given(state) = stream->state->capture_state();
}

void describe_capture(const Stream* stream, CaptureState* state, uint64_t* id, Graph** graph, Node* const** last,
                      const EdgeData** edges, size_t* count) {
    get_capture_state(stream, state);
    if_capturing(*stream_at(stream), [&](GraphCapture& capture, Frontier& frontier) {
        capture.shown_nodes.clear();
        for (const size_t number : frontier) {
            capture.shown_nodes.push_back(capture.graph->nodes().at(number).get());
        }
        capture.shown_edges.resize(frontier.size());
        offer(id, capture.id);
        offer(last, capture.shown_nodes.data());
        offer(edges, capture.shown_edges.data());
        offer(count, frontier.size());
        if (graph != nullptr) {
            *graph = Handles<Graph>::add(capture.graph);
        }
    });
}

void describe_capture_without_edges(const Stream* stream, CaptureState* state, uint64_t* id, Graph** graph,
                                    Node* const** last, size_t* count) {
    describe_capture(stream, state, id, graph, last, nullptr, count);
}

void get_capture_id(const Stream* stream, CaptureState* state, uint64_t* id) {
    describe_capture(stream, state, id, nullptr, nullptr, nullptr, nullptr);
}

void set_last_nodes(const Stream* stream, const Node* const* nodes, size_t count, unsigned flags) {
    constexpr unsigned replaces_flag = 1;
    require_flags(flags, replaces_flag);
    const auto change = [&](GraphCapture& capture, Frontier& frontier) {
        const Frontier named = capture.graph->numbers_of(nodes, count);
        for (const size_t dropped : flags == replaces_flag ? std::exchange(frontier, {}) : Frontier()) {
            capture.unjoined.erase(dropped);
        }
        Capture::join(frontier, named);
    };
    if (!if_capturing(*stream_at(stream), change)) {
        refuse(Code::illegal_state, "the stream is not capturing");
    }
}

void set_last_nodes_with_edges(const Stream* stream, const Node* const* nodes, const EdgeData* /*edges*/, size_t count,
                               unsigned flags) {
    set_last_nodes(stream, nodes, count, flags);
}

}  // namespace

ASSAY_BOTH(cuStreamBeginCapture_v2, cudaStreamBeginCapture, begin_new_capture);
ASSAY_BOTH(cuStreamBeginCaptureToGraph, cudaStreamBeginCaptureToGraph, begin_capture_into);
ASSAY_BOTH(cuStreamEndCapture, cudaStreamEndCapture, finish_capture);
ASSAY_BOTH(cuStreamIsCapturing, cudaStreamIsCapturing, get_capture_state);
ASSAY_BOTH(cuStreamGetCaptureInfo, cudaStreamGetCaptureInfo_in_12, get_capture_id);
ASSAY_BOTH(cuStreamGetCaptureInfo_v2, cudaStreamGetCaptureInfo_v2, describe_capture_without_edges);
ASSAY_BOTH(cuStreamGetCaptureInfo_v3, cudaStreamGetCaptureInfo_v3, describe_capture);
ASSAY_RUNTIME(cudaStreamGetCaptureInfo, describe_capture);
ASSAY_BOTH(cuStreamUpdateCaptureDependencies, cudaStreamUpdateCaptureDependencies_in_12, set_last_nodes);
ASSAY_BOTH(cuStreamUpdateCaptureDependencies_v2, cudaStreamUpdateCaptureDependencies_v2, set_last_nodes_with_edges);
ASSAY_RUNTIME(cudaStreamUpdateCaptureDependencies, set_last_nodes_with_edges);
ASSAY_BOTH(cuThreadExchangeStreamCaptureMode, cudaThreadExchangeStreamCaptureMode,
           [](CaptureMode* mode) { std::swap(given(mode), capture_mode_of_thread()); });

}  // namespace assay::libcuda
