#pragma once

#include "model/nvidia/kernel.hpp"
#include "model/ptx/lower.hpp"

namespace assay::model {

/// A kernel of a PTX module, ready for launches.
class PtxKernel final : public nvidia::HopperKernel {
public:
    PtxKernel(const ptx::Function& function, LoweredKernel lowered, const ModuleVariables& variables);

    void launch(const KernelCall& call, const AddressSpace& memory, VariableUse use, Watcher* watcher) const override;
    [[nodiscard]] const hazards::Explanation& explanation() const override { return *explanation_; }

private:
    std::shared_ptr<const hazards::Explanation> explanation_;
    Executable executable_;
    KernelSizes sizes_;
    const ModuleVariables& variables_;
};

}  // namespace assay::model
