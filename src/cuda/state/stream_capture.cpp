#include "cuda/state/stream_capture.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <mutex>
#include <string_view>
#include <utility>

#include "cuda/state/handles.hpp"

namespace assay::libcuda {
namespace {

/// Calls `visit` for the capture of each stream that has one.
template <typename Visit>
void for_each_capture(const Visit& visit) {
    std::unique_lock lock(device().mutex);
    if (device().capturing_streams.empty()) {
        return;
    }
    lock.unlock();
    Handles<Stream>::for_each(
        [&](const Stream& stream) { if_capturing(stream, [&](GraphCapture& capture, Frontier&) { visit(capture); }); });
}

}  // namespace

GraphCapture::GraphCapture(std::shared_ptr<Graph> into, CaptureMode its_mode)
    : graph(std::move(into)), mode(its_mode), id(new_id()) {}

std::vector<GraphNode> GraphCapture::finish(const Frontier& frontier) {
    require_valid();
    if (!std::ranges::includes(frontier, unjoined)) {
        refuse_unjoined_work();
    }
    return {};
}

bool if_capturing(const Stream& stream, const std::function<void(GraphCapture&, Frontier&)>& visit) {
    return stream.state->if_capturing(
        [&](Capture& capture, Frontier& frontier) { visit(static_cast<GraphCapture&>(capture), frontier); });
}

bool add_to_capture(const Stream& stream, Work& work) {
    return if_capturing(stream, [&](GraphCapture& capture, Frontier& frontier) {
        capture.require_valid();
        const size_t number = capture.graph->add(std::move(work), frontier).number;
        for (const size_t earlier : std::exchange(frontier, {number})) {
            capture.unjoined.erase(earlier);
        }
        capture.unjoined.insert(number);
    });
}

void begin_capture(const Stream& stream, const std::shared_ptr<Graph>& graph, const Frontier& after, CaptureMode mode) {
    if (mode < CaptureMode::global || mode > CaptureMode::relaxed) {
        bad_input("a capture has no mode {}", static_cast<int>(mode));
    }
    stream.state->begin_capture(std::make_shared<GraphCapture>(graph, mode), after);
    // PyTorch's graphs may share a pool, and then one's results are another's inputs.
    std::ranges::copy(allocations_of_captures(), std::back_inserter(graph->kept));
}

Graph* end_capture(const Stream& stream) {
    std::shared_ptr<Graph> graph;
    bool is_wrong_thread = false;
    if_capturing(stream, [&](const GraphCapture& capture, Frontier&) {
        graph = capture.graph;
        is_wrong_thread = capture.mode != CaptureMode::relaxed && capture.thread != std::this_thread::get_id();
    });
    stream.state->end_capture();
    if (is_wrong_thread) {
        refuse(Code::capture_wrong_thread, "unless it is relaxed, a capture must end on the thread that began it");
    }
    return Handles<Graph>::add(graph);
}

CaptureMode& capture_mode_of_thread() {
    thread_local CaptureMode mode = CaptureMode::global;
    return mode;
}

void require_no_strict_capture() {
    const CaptureMode own = capture_mode_of_thread();
    for_each_capture([own](GraphCapture& capture) {
        const bool is_strict = capture.thread == std::this_thread::get_id()
                                   ? capture.mode != CaptureMode::relaxed && own != CaptureMode::relaxed
                                   : capture.mode == CaptureMode::global && own == CaptureMode::global;
        if (is_strict && !capture.is_invalidated()) {
            capture.invalidate(
                Status::capture_unsupported,
                "this call is not safe during a capture; make it before, or capture in the relaxed mode");
        }
    });
}

bool has_pytorch_without_its_cache() {
    const char* const setting = std::getenv("PYTORCH_NO_CUDA_MEMORY_CACHING");
    return is_emulated && setting != nullptr && setting != std::string_view("0") &&
           ::dlopen("libc10_cuda.so", RTLD_LAZY | RTLD_NOLOAD) != nullptr;
}

bool keep_for_pytorchs_captures(const std::shared_ptr<Allocation>& allocation) {
    std::set<std::shared_ptr<Graph>> graphs;
    for_each_capture([&](const GraphCapture& capture) { graphs.insert(capture.graph); });
    if (graphs.empty() || !has_pytorch_without_its_cache()) {
        return false;
    }
    const std::lock_guard lock(device().mutex);
    for (const std::shared_ptr<Graph>& graph : graphs) {
        graph->kept.push_back(allocation);
    }
    return true;
}

}  // namespace assay::libcuda
