#include "model/sass/module.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>

#include "model/sass/evidence.hpp"
#include "model/sass/kernel.hpp"
#include "support/fail.hpp"

namespace assay::model::sm90 {
namespace {

const ElfFile& runnable_elf(const sass::Cubin& cubin) {
    if (cubin.architecture() != sass::hopper_architecture) {
        fail(Status::no_code_for_device,
             "the cubin is for sm_{}, and the model runs the machine code of sm_90 and sm_90a; build it with "
             "-arch=sm_90",
             cubin.architecture());
    }
    if (cubin.elf().is_relocatable()) {
        unsupported("the cubin is not linked yet, as from -rdc; link it first");
    }
    return cubin.elf();
}

class SassModule final : public LoadedModule {
public:
    SassModule(std::string cubin, std::shared_ptr<AddressSpace> memory, const VariablePlaces& places,
               Recompile with_lines)
        : compilation_{std::move(cubin)},
          data_(runnable_elf(cubin_), std::move(memory), places),
          with_lines_(std::move(with_lines)) {
        if (cubin_.kernels().size() == 1) {
            load_kernel(cubin_.kernels().front());
        }
    }

    [[nodiscard]] const Compilation& compilation() const override {
        std::call_once(has_notes_, [this] { add_notes(compilation_, cubin_); });
        return compilation_;
    }

    [[nodiscard]] std::optional<DeviceSpan> find_variable(const std::string& name) const override {
        return data_.find(name);
    }

    [[nodiscard]] const LoadedKernel* find_kernel(const std::string& name) const override {
        const auto kernel = std::ranges::find(
            cubin_.kernels(), name, [](const auto& known) -> auto& { return known.signature.name; });
        return kernel == cubin_.kernels().end() ? nullptr : load_kernel(*kernel);
    }

private:
    const LoadedKernel* load_kernel(const sass::Cubin::Kernel& kernel) const {
        const std::lock_guard lock(mutex_);
        std::unique_ptr<SassKernel>& loaded = kernels_[kernel.symbol];
        if (!loaded) {
            loaded = std::make_unique<SassKernel>(cubin_, kernel, data_, with_lines_);
        }
        return loaded.get();
    }

    mutable Compilation compilation_;
    mutable std::once_flag has_notes_;
    sass::Cubin cubin_{compilation_.machine_code};
    CubinData data_;
    Recompile with_lines_;
    mutable std::mutex mutex_;
    mutable std::map<size_t, std::unique_ptr<SassKernel>> kernels_;
};

}  // namespace

std::shared_ptr<LoadedModule> load_cubin(std::string cubin, std::shared_ptr<AddressSpace> memory,
                                         const VariablePlaces& places, Recompile with_lines) {
    return std::make_shared<SassModule>(std::move(cubin), std::move(memory), places, std::move(with_lines));
}

}  // namespace assay::model::sm90
