#pragma once

#include <optional>
#include <span>

#include "model/core/grid.hpp"
#include "model/core/runnable_kernel.hpp"

namespace assay::model::nvidia {

/// What a kernel asks of its launches.
struct LaunchBounds {
    std::optional<Dim3> required_group;
    std::optional<Dim3> largest_group;
    std::optional<Dim3> required_cluster;
    std::optional<uint32_t> largest_cluster;
    bool needs_cluster = false;
    uint32_t registers = 0;  ///< Of a thread, or 0 if they are not known.
};

/// What the kernels of PTX and of machine code share.
class HopperKernel : public RunnableKernel {
public:
    HopperKernel(KernelSignature signature, LaunchBounds bounds)
        : RunnableKernel(std::move(signature)), bounds_(bounds) {}

    void prepare(const LaunchShape& shape) const final;

protected:
    /// The variables of its module that a kernel can change.
    struct Globals {
        uint64_t base = 0;
        std::span<const std::byte> bytes;
    };

    /// With the cluster that the kernel states, if the launch states none.
    [[nodiscard]] LaunchShape full_shape(LaunchShape shape) const;

    /// `state` has the kernel's own parts: its arguments, constants and local memory, and any watcher.
    void run(const Executable& executable, LaunchState state, const KernelCall& call, const AddressSpace& memory,
             VariableUse use, Globals globals) const;

private:
    void require_fitting_cluster(const LaunchShape& shape) const;

    LaunchBounds bounds_;
};

}  // namespace assay::model::nvidia
