#include <algorithm>

#include "runtime/api/state.hpp"
#include "support/fail.hpp"
#include "support/polling.hpp"
#include "support/text.hpp"

namespace assay {

void Stream::copy(CopyTarget to, CopySource from, size_t bytes) const {
    copy_2d(to, bytes, from, bytes, {bytes});
}

void Stream::copy_2d(CopyTarget to, size_t to_pitch, CopySource from, size_t from_pitch, Extent extent) const {
    if (extent.row_bytes != 0 && extent.rows != 0) {
        const Allocations& memory = state_->runtime().allocations;
        state_->submit(CopyCall{memory.locate(to, to_pitch, extent), memory.locate(from, from_pitch, extent), extent});
    }
}

void Stream::fill(DevicePointer to, uint8_t value, size_t bytes) const {
    fill_2d(to, bytes, value, {bytes});
}

void Stream::fill_2d(DevicePointer to, size_t pitch, uint8_t value, Extent extent) const {
    if (extent.row_bytes != 0 && extent.rows != 0) {
        state_->submit(FillCall{state_->runtime().allocations.locate(to, pitch, extent).address, pitch, value, extent});
    }
}

void Stream::launch_with(const Kernel& kernel, const LaunchShape& shape, std::span<const Argument> arguments) const {
    const std::vector<Parameter>& parameters = kernel.parameters();
    if (arguments.size() != parameters.size()) {
        bad_input("kernel {} takes {}, and the launch has {}", in_quotes(kernel.name()),
                  counted(parameters.size(), "argument"), arguments.size());
    }
    std::vector<std::byte> packed(kernel.argument_bytes());
    for (size_t index = 0; index < arguments.size(); ++index) {
        const std::span bytes = arguments[index].bytes();
        if (bytes.size() != parameters[index].bytes) {
            bad_input("argument {} of kernel {} has {}, and its parameter {}; cast it to the parameter's type",
                      index + 1, in_quotes(kernel.name()), counted(bytes.size(), "byte"), parameters[index].bytes);
        }
        std::ranges::copy(bytes, packed.begin() + parameters[index].offset);
    }
    launch_packed(kernel, shape, std::move(packed));
}

void Stream::launch_packed(const Kernel& kernel, const LaunchShape& shape, std::vector<std::byte> arguments) const {
    state_->runtime().require_own(*kernel.runtime_, "kernel");
    state_->submit(make_call(kernel.kernel_, shape, std::move(arguments)));
}

void Stream::launch(const Graph& graph) const {
    state_->runtime().require_own(*graph.state_->runtime, "graph");
    state_->replay(*graph.state_);
}

void Stream::call(std::function<void()> function) const {
    if (!function) {
        bad_input("the host function is empty");
    }
    state_->submit(std::move(function));
}

void Stream::record(const Event& event) const {
    state_->runtime().require_own(*event.state_->runtime, "event");
    state_->record(*event.state_);
}

void Stream::wait(const Event& event) const {
    state_->runtime().require_own(*event.state_->runtime, "event");
    state_->wait(*event.state_);
}

bool Stream::is_done() const {
    return state_->queue_to_await().is_idle();
}

void Stream::synchronize() const {
    state_->runtime().count_host_wait();
    state_->queue_to_await().synchronize();
}

bool Stream::wait_for(Seconds patience) const {
    RuntimeState& runtime = state_->runtime();
    runtime.count_host_wait();
    // With a marker, work that other threads add meanwhile does not count.
    const std::unique_ptr<Marker> end = runtime.backend->make_marker(false);
    state_->queue_to_await().record(*end);
    return poll_for(patience, [&] { return end->is_reached(); });
}

void Stream::begin_capture() const {
    state_->begin_capture(std::make_shared<Capture>());
}

Graph Stream::end_capture() const {
    const auto graph = std::make_shared<GraphState>();
    graph->runtime = state_->runtime().shared_from_this();
    graph->nodes = state_->end_capture();
    for (const GraphNode& node : graph->nodes) {
        count(node.command, graph->work);
    }
    return Graph(graph);
}

Stream::CaptureState Stream::capture_state() const {
    return state_->capture_state();
}

Graph Stream::capture(const std::function<void()>& body) const {
    begin_capture();
    try {
        body();
    } catch (...) {
        try {
            state_->end_capture();
        } catch (const Error&) {
            // The body's own exception says more.
        }
        throw;
    }
    return end_capture();
}

}  // namespace assay
