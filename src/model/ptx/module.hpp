#pragma once

#include <map>
#include <memory>

#include "model/core/runnable_kernel.hpp"
#include "model/ptx/variables.hpp"

namespace assay::model {

/// A PTX module made ready for the model. Threads may launch it at once.
class PtxModule final : public LoadedModule {
public:
    /// Throws an Error, with the module's line, for anything that the model lacks. Where only one of several kernels
    /// has that, `find_kernel` throws it instead.
    PtxModule(const Module& module, std::shared_ptr<AddressSpace> memory, const VariablePlaces& places = {});
    ~PtxModule() override;

    [[nodiscard]] const Compilation& compilation() const override { return compilation_; }
    [[nodiscard]] const LoadedKernel* find_kernel(const std::string& name) const override;
    [[nodiscard]] std::optional<DeviceSpan> find_variable(const std::string& name) const override {
        return variables_.find(name);
    }

private:
    ModuleVariables variables_;
    std::map<std::string, std::unique_ptr<LoadedKernel>> kernels_;
    std::map<std::string, Error> refusals_;
    Compilation compilation_;
};

}  // namespace assay::model
