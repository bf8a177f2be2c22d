#pragma once

#include <mutex>
#include "lang/sass/cubin.hpp"
#include "model/hazards/explanation.hpp"
#include "model/nvidia/kernel.hpp"
#include "model/sass/fault_place.hpp"
#include "model/sass/kernel_code.hpp"
#include "model/sass/variables.hpp"

namespace assay::model::sm90 {

/// These read only the cubin's records, and decode nothing.
KernelSignature signature_with_shared(const sass::Cubin::Kernel& kernel);
nvidia::LaunchBounds bounds_of(const sass::Cubin::Kernel& kernel);

/// A kernel of a cubin, ready for launches. What it is made from must outlive it.
class SassKernel final : public nvidia::HopperKernel {
public:
    /// Throws an Error, with the place, for code that the model cannot decode.
    SassKernel(const sass::Cubin& cubin, const sass::Cubin::Kernel& kernel, const CubinData& data,
               const Recompile& with_lines);

    void launch(const KernelCall& call, const AddressSpace& memory, VariableUse use, Watcher* watcher) const override;
    [[nodiscard]] const hazards::Explanation& explanation() const override;

private:
    [[nodiscard]] Program lowered() const;

    const sass::Cubin& cubin_;
    const CubinData& data_;
    const Recompile& with_lines_;
    KernelCode code_;
    Executable executable_;
    mutable std::once_flag is_explained_;
    mutable hazards::Explanation explanation_;
};

}  // namespace assay::model::sm90
