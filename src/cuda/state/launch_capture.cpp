#include "cuda/state/launch_capture.hpp"

#include <algorithm>
#include <cstring>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "capture/selection.hpp"
#include "cuda/state/device.hpp"
#include "cuda/state/emulation.hpp"
#include "lang/sass/cubin.hpp"

namespace assay::libcuda {
namespace {

class ModelMemory final : public capture::ProgramMemory {
public:
    DeviceSpan plausible_addresses() override {
        constexpr uint64_t lowest = uint64_t{1} << 16;
        return {lowest, (uint64_t{1} << 48) - lowest};
    }

    std::optional<DeviceSpan> allocation_at(DeviceAddress address) override {
        const std::optional<Allocations::Entry> entry = device().allocations.at_device(address);
        return entry ? std::optional(entry->device) : std::nullopt;
    }

    void read(std::span<std::byte> to, DeviceAddress from) override {
        std::memcpy(to.data(), model_memory()->reach(from, to.size()), to.size());
    }
};

/// Null unless the program runs under `assay capture`.
capture::Selection* selection() {
    static capture::Selection* const only = []() -> capture::Selection* {
        const capture::Settings settings = capture::Settings::from_environment();
        if (settings.log.empty()) {
            return nullptr;
        }
        auto* const made = new capture::Selection(settings);
        made->log({capture::Event::Kind::started});
        return made;
    }();
    return only;
}

void describe(const assay::Module& code, const LoadedModule& module, capture::CapturedLaunch& launch) {
    const sass::Cubin cubin(code.code());
    launch.device = device().backend->info();
    launch.cubin = code.code();
    launch.ptx = cubin.ptx().value_or("");
    for (const std::string& name : cubin.variables()) {
        const std::optional<DeviceSpan> place = module.find_variable(name);
        const auto is_there = [&](const replay::Region& region) { return region.place.address == place->address; };
        if (place && std::ranges::none_of(launch.regions, is_there)) {
            launch.regions.push_back({0, *place, name});
        }
    }
}

/// What goes wrong with a capture is a warning of that command, and the program goes on.
void warn_of_failure(const std::function<void()>& body) {
    try {
        body();
    } catch (const Error& error) {
        selection()->log({capture::Event::Kind::warning, {error.what()}});
    }
}

/// Null for a launch that is not to be saved.
std::unique_ptr<capture::CaptureWriter> save_inputs(const assay::Module& code, const LoadedModule& module,
                                                    const KernelCall& call) {
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    const std::string& symbol = call.kernel->signature().name;
    const std::optional<uint64_t> number = selection()->pick(symbol);
    if (!number) {
        return nullptr;
    }
    const capture::CapturedLaunch launch{{symbol, call.shape}, *number};
    if (selection()->folder().empty()) {
        selection()->list(launch, false);
        return nullptr;
    }
    return selection()->save_inputs(launch, [&](capture::CapturedLaunch& described) {
        described.arguments = call.arguments;
        describe(code, module, described);
        return std::make_unique<ModelMemory>();
    });
}

}  // namespace

void capture_if_picked(const assay::Module& code, const LoadedModule& module, const KernelCall& call,
                       const std::function<void()>& run) {
    std::unique_ptr<capture::CaptureWriter> writer;
    if (selection() != nullptr) {
        warn_of_failure([&] { writer = save_inputs(code, module, call); });
    }
    if (!writer) {
        return run();
    }
    try {
        run();
    } catch (const Error& error) {
        warn_of_failure([&] { selection()->save_fault(*writer, error); });
        throw;
    }
    ModelMemory memory;
    warn_of_failure([&] { writer->save_outputs(memory); });
}

}  // namespace assay::libcuda
