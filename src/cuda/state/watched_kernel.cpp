#include "cuda/state/watched_kernel.hpp"

#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "backend/host/queues.hpp"
#include "cuda/state/emulation.hpp"
#include "cuda/state/handles.hpp"
#include "cuda/state/launch_capture.hpp"
#include "cuda/state/progress.hpp"
#include "model/core/runnable_kernel.hpp"
#include "model/sass/evidence.hpp"
#include "support/demangle.hpp"
#include "support/text.hpp"

namespace assay::libcuda {
namespace {

class WatchedKernel final : public model::RunnableKernel {
public:
    WatchedKernel(const LoadedCode& code, std::shared_ptr<const LoadedKernel> inner)
        : RunnableKernel(inner->signature()), code_(code.code()), module_(code.on_device()), inner_(std::move(inner)) {
        Verification weakest = Verification::exhaustive;
        std::string warning;
        for (const Compilation::Note& note : model::sm90::notes_on(code.kernel_in_cubin(signature().name))) {
            weakest = std::min(weakest, note.verification);
            warning = note.warning.empty() ? warning : note.warning;
        }
        log(emulation::Entry::kernel, {key_, signature().name, std::to_string(static_cast<int>(weakest)), warning});
    }

    void prepare(const LaunchShape& shape) const override { inner_->prepare(shape); }

    [[nodiscard]] const model::hazards::Explanation& explanation() const override {
        return static_cast<const RunnableKernel&>(*inner_).explanation();
    }

    void launch(const KernelCall& call, const model::AddressSpace& memory, model::VariableUse use,
                model::Watcher* watcher) const override {
        const ShownLaunch shown(signature().name);
        const auto start = std::chrono::steady_clock::now();
        const auto log_launch = [&] {
            log(emulation::Entry::launch,
                {key_, std::to_string(Nanoseconds(std::chrono::steady_clock::now() - start).count())});
        };
        try {
            capture_if_picked(code_, *module_, call,
                              [&] { static_cast<const RunnableKernel&>(*inner_).launch(call, memory, use, watcher); });
        } catch (const Error& error) {
            log_launch();
            note_logged_fault();
            log_failure(host::with_place(error, call));
            throw;
        }
        log_launch();
    }

private:
    assay::Module code_;
    std::shared_ptr<LoadedModule> module_;
    std::shared_ptr<const LoadedKernel> inner_;
    std::string key_ = fmt::format("{}.{}", ::getpid(), new_id());
};

}  // namespace

std::shared_ptr<const LoadedKernel> watched_kernel(const LoadedCode& code, const std::string& name) {
    if (code.kernel_in_cubin(name).uses_textures()) {
        unsupported("kernel {} uses textures or surfaces, which the model lacks", in_quotes(demangle(name)));
    }
    return std::make_shared<WatchedKernel>(code, kernel_of(code.on_device(), name));
}

}  // namespace assay::libcuda
