#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "cuda/state/module.hpp"
#include "model/nvidia/kernel.hpp"

namespace assay::libcuda {

/// A CUfunction or a CUkernel. Its code is decoded only when it is launched. Threads may share one.
class Function {
public:
    /// By CUfunction_attribute.
    enum Attribute {
        most_threads,
        static_shared_bytes,
        constant_bytes,
        local_bytes,
        registers,
        ptx_architecture,
        architecture,
        caches_loads,
        most_dynamic_shared_bytes,
        carve_out_percent,
        needs_cluster,
        cluster_x,
        cluster_y,
        cluster_z,
        allows_large_cluster,
        cluster_policy,
        attributes,
    };

    Function(std::shared_ptr<Module> module, const std::string& name);

    [[nodiscard]] Module& module() const { return *module_; }
    [[nodiscard]] const KernelSignature& signature() const { return signature_; }

    [[nodiscard]] int get(int attribute) const;
    void set(int attribute, int value);

    /// In groups.
    [[nodiscard]] uint32_t largest_cluster() const;

    /// The launch's, or else the function's. Throws an Error for one that is larger than the function allows.
    [[nodiscard]] std::optional<Dim3> cluster_for(const LaunchShape& shape) const;

    /// Throws an Error for a launch that CUDA refuses.
    KernelCall call(LaunchShape shape, std::vector<std::byte> arguments);

private:
    void read_cubin(const LoadedCode& code, const std::string& name);
    std::shared_ptr<const LoadedKernel> kernel();

    std::shared_ptr<Module> module_;
    KernelSignature signature_;
    model::nvidia::LaunchBounds bounds_;
    std::array<std::atomic<int>, attributes> values_{};

    std::mutex mutex_;
    std::weak_ptr<LoadedCode> source_of_kernel_;
    std::shared_ptr<const LoadedKernel> kernel_;
};

/// Of a handle, or for the runtime also of the address of a kernel's stub in the host's code.
std::shared_ptr<Function> function_at(const void* handle);

}  // namespace assay::libcuda
