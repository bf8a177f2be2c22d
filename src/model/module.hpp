#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "model/address_space.hpp"
#include "runtime/runtime.hpp"

namespace assay::model {

/// A PTX module made ready for the model. Threads may launch it at once.
class ModelModule final : public LoadedModule {
public:
    /// Throws an Error, with the module's line, for anything that the model lacks.
    explicit ModelModule(const Module& module);
    ~ModelModule() override;

    [[nodiscard]] const Compilation& compilation() const override { return compilation_; }

    /// Runs the kernel to its end, on as many cores as it can use.
    void launch(const KernelCall& call, AddressSpace memory) const;

private:
    class Kernel;

    std::map<std::string, std::unique_ptr<Kernel>> kernels_;
    Compilation compilation_;
};

}  // namespace assay::model
