#include "capture/watcher.hpp"

#include <utility>

#include "capture/driver_memory.hpp"
#include "capture/load_call.hpp"
#include "support/fail.hpp"

namespace assay::capture {
namespace {

thread_local bool is_inside_callback = false;
thread_local bool is_capturing = false;

/// The cubin that the driver has loaded during this thread's present call.
thread_local std::optional<uint32_t> just_loaded;

}  // namespace

Watcher::Watcher(Settings settings) : selection_(std::move(settings)) {
    if (!selection_.folder().empty()) {
        modules_.emplace(selection_.folder());
    }
}

template <typename Body>
void Watcher::guarded(const Body& body) noexcept {
    const int programs_errno = errno;
    try {
        body();
    } catch (const std::exception& error) {
        log({Event::Kind::warning, {error.what()}});
    }
    errno = programs_errno;
}

void Watcher::on_module(uint32_t event, const ModuleData& module) noexcept {
    guarded([&] {
        if (modules_ && event == module_loaded) {
            modules_->add_cubin(module.id, {module.cubin, module.size});
            just_loaded = module.id;
        } else if (modules_) {
            modules_->remove_cubin(module.id);
        }
    });
}

void Watcher::on_call(Call call, const CallData& data) noexcept {
    if (std::exchange(is_inside_callback, true)) {
        return;
    }
    guarded([&] {
        if (data.is_exit != 0 && std::exchange(is_capturing, false)) {
            return after_launch(*data.result);
        }
        if (data.is_exit != 0) {
            const bool ends_a_graph = call == Call::cuStreamEndCapture || call == Call::cuStreamEndCapture_ptsz;
            return *data.result == 0 || ends_a_graph ? after_other_call(call, data.parameters) : void();
        }
        just_loaded.reset();
        if (const std::optional<LaunchCall> launch = LaunchCall::of(call, data.parameters);
            launch && data.symbol != nullptr) {
            before_launch(*launch, data.symbol);
        }
    });
    is_inside_callback = false;
}

void Watcher::after_other_call(Call call, const void* arguments) {
    using enum Call;
    switch (call) {
        case cuStreamBeginCapture_v2:
        case cuStreamBeginCapture_v2_ptsz:
        case cuStreamBeginCaptureToGraph:
        case cuStreamBeginCaptureToGraph_ptsz: ++graphs_being_captured_; return;
        case cuStreamEndCapture:
        case cuStreamEndCapture_ptsz: graphs_being_captured_ -= graphs_being_captured_ > 0 ? 1 : 0; return;
        default: break;
    }
    if (const std::optional<LaunchCall> node = LaunchCall::of_graph_node(call, arguments)) {
        before_launch(*node, node->kernel_name());
    } else if (modules_) {
        note_load_call(call, arguments, just_loaded, *modules_);
    }
}

void Watcher::before_launch(const LaunchCall& call, std::string_view symbol) {
    std::unique_lock lock(mutex_);
    const std::optional<uint64_t> number = selection_.pick(symbol);
    if (!number) {
        return;
    }
    const CapturedLaunch launch{{std::string(symbol), call.shape()}, *number};
    const bool is_in_graph = call.is_graph_node || graphs_being_captured_ > 0;
    if (!modules_) {
        return selection_.list(launch, is_in_graph);
    }
    const auto describe_and_wait = [&](CapturedLaunch& described) {
        // Waiting for the device now would spoil the program's graph.
        if (is_in_graph) {
            unsupported(
                "the launch is inside a CUDA graph, or beside the making of one; capture the program with its graphs "
                "turned off");
        }
        describe(call, *modules_, described);
        cuda::Driver::get().check(cuda::Driver::get().cuCtxSynchronize(), "finish the work before the launch");
        return std::make_unique<DriverMemory>();
    };
    writer_ = selection_.save_inputs(launch, describe_and_wait);
    if (writer_) {
        is_capturing = true;
        lock.release();
    }
}

void Watcher::after_launch(int result) {
    const std::lock_guard lock(mutex_, std::adopt_lock);
    const std::unique_ptr<CaptureWriter> writer = std::move(writer_);
    is_finished_ = selection_.is_finished();
    const cuda::Driver& driver = cuda::Driver::get();
    try {
        driver.check(result, "launch the kernel");
        driver.check(driver.cuCtxSynchronize(), "finish the kernel");
    } catch (const Error& error) {
        return selection_.save_fault(*writer, error);
    }
    DriverMemory memory;
    at_place([&] { return writer->folder() + " lacks its outputs"; }, [&] { writer->save_outputs(memory); });
}

}  // namespace assay::capture
