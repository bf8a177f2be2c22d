#pragma once

#include <optional>

#include "model/core/grid.hpp"
#include "model/core/runnable_kernel.hpp"
#include "model/ptx/lower.hpp"

namespace assay::model {

/// A kernel of a PTX module, ready for launches.
class PtxKernel final : public RunnableKernel {
public:
    PtxKernel(const ptx::Function& function, LoweredKernel lowered, const ModuleVariables& variables);

    void prepare(const LaunchShape& shape) const override;
    void launch(const KernelCall& call, const AddressSpace& memory, VariableUse use, Watcher* watcher) const override;

private:
    Executable executable_;
    KernelSizes sizes_;
    std::optional<Dim3> required_group_;
    std::optional<Dim3> largest_group_;
    const ModuleVariables& variables_;
};

}  // namespace assay::model
