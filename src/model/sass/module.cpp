#include "model/sass/module.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>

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
    SassModule(std::string cubin, std::shared_ptr<AddressSpace> memory, const VariablePlaces& places)
        : compilation_{std::move(cubin), {{.instruction = "machine code"}}},
          data_(runnable_elf(cubin_), std::move(memory), places) {
        if (cubin_.kernels().size() == 1) {
            load_kernel(cubin_.kernels().front());
        }
    }

    [[nodiscard]] const Compilation& compilation() const override { return compilation_; }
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
            loaded = std::make_unique<SassKernel>(cubin_, kernel, data_);
        }
        return loaded.get();
    }

    Compilation compilation_;
    sass::Cubin cubin_{compilation_.machine_code};
    CubinData data_;
    mutable std::mutex mutex_;
    mutable std::map<size_t, std::unique_ptr<SassKernel>> kernels_;
};

}  // namespace

std::shared_ptr<LoadedModule> load_cubin(std::string cubin, std::shared_ptr<AddressSpace> memory,
                                         const VariablePlaces& places) {
    return std::make_shared<SassModule>(std::move(cubin), std::move(memory), places);
}

}  // namespace assay::model::sm90
