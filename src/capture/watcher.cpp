#include "capture/watcher.hpp"

#include <fcntl.h>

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

Watcher::Watcher(Settings settings)
    : settings_(std::move(settings)),
      pattern_(settings_.kernel_pattern),
      log_(::open(settings_.log.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC)) {
    if (!settings_.folder.empty()) {
        modules_.emplace(settings_.folder);
    }
}

void Watcher::log(const Event& event) const {
    write_all(log_.get(), event.line());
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

bool Watcher::is_selected(std::string_view symbol) {
    auto known = matches_.find(symbol);
    if (known == matches_.end()) {
        known = matches_.emplace(symbol, pattern_.matches(std::string(symbol))).first;
    }
    if (!known->second) {
        return false;
    }
    const uint64_t place = selected_++;
    return place >= settings_.skip && place - settings_.skip < settings_.limit;
}

void Watcher::before_launch(const LaunchCall& call, std::string_view symbol) {
    std::unique_lock lock(mutex_);
    const uint64_t number = launches_++;
    if (!is_selected(symbol)) {
        return;
    }
    if (!modules_) {
        return list(call, symbol, number);
    }
    writer_ = save_inputs(call, symbol, number);
    if (writer_) {
        is_capturing = true;
        lock.release();
    }
}

void Watcher::list(const LaunchCall& call, std::string_view symbol, uint64_t number) const {
    const auto sides = [](const unsigned* size) { return fmt::format("{},{},{}", size[0], size[1], size[2]); };
    log({Event::Kind::launch,
         {std::to_string(number), sides(call.config.grid), sides(call.config.group),
          std::to_string(call.config.shared_bytes), call.is_graph_node || graphs_being_captured_ > 0 ? "1" : "0",
          std::string(symbol)}});
}

/// Null for a launch that is refused.
std::unique_ptr<CaptureWriter> Watcher::save_inputs(const LaunchCall& call, std::string_view symbol, uint64_t number) {
    CapturedLaunch launch{{std::string(symbol), call.shape()}, number};
    std::unique_ptr<CaptureWriter> writer;
    try {
        // Waiting for the device now would spoil the program's graph.
        if (call.is_graph_node || graphs_being_captured_ > 0) {
            unsupported(
                "the launch is inside a CUDA graph, or beside the making of one; capture the program with its graphs "
                "turned off");
        }
        describe(call, *modules_, launch);
        cuda::Driver::get().check(cuda::Driver::get().cuCtxSynchronize(), "finish the work before the launch");
        writer = std::make_unique<CaptureWriter>(settings_.folder, launch);
        DriverMemory memory;
        writer->save_inputs(memory);
        log({Event::Kind::captured, {writer->folder(), std::to_string(writer->saved_bytes())}});
        return writer;
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::unsupported) {
            bad_input("launch {} was not captured: {}", number, error.what());
        }
        writer = writer ? std::move(writer) : std::make_unique<CaptureWriter>(settings_.folder, launch);
        writer->save_refusal(error.what());
        log({Event::Kind::warning, {fmt::format("{} cannot be replayed: {}", writer->folder(), error.what())}});
        return nullptr;
    }
}

void Watcher::after_launch(int result) {
    const std::lock_guard lock(mutex_, std::adopt_lock);
    const std::unique_ptr<CaptureWriter> writer = std::move(writer_);
    is_finished_ = selected_ - settings_.skip >= settings_.limit;
    const cuda::Driver& driver = cuda::Driver::get();
    try {
        driver.check(result, "launch the kernel");
        driver.check(driver.cuCtxSynchronize(), "finish the kernel");
    } catch (const Error& error) {
        writer->save_fault(error.what());
        return log({Event::Kind::warning, {fmt::format("{} has only the inputs: {}", writer->folder(), error.what())}});
    }
    DriverMemory memory;
    at_place([&] { return writer->folder() + " lacks its outputs"; }, [&] { writer->save_outputs(memory); });
}

}  // namespace assay::capture
