#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "backend/cuda/driver.hpp"
#include "runtime/backend.hpp"

namespace assay::cuda {

class CudaKernel final : public LoadedKernel {
public:
    CudaKernel(Context context, CUfunc_st* function, KernelSignature signature)
        : LoadedKernel(std::move(signature)), context_(context), function_(function) {}

    void prepare(const LaunchShape& shape) const override;

    [[nodiscard]] CUfunc_st* function() const { return function_; }

private:
    Context context_;
    CUfunc_st* function_;
    mutable std::mutex mutex_;
    mutable std::atomic<uint32_t> allowed_shared_bytes_ = 0;
};

class CudaModule final : public LoadedModule {
public:
    CudaModule(Context context, std::string cubin);
    CudaModule(const CudaModule&) = delete;
    CudaModule& operator=(const CudaModule&) = delete;
    ~CudaModule() override;

    [[nodiscard]] const Compilation& compilation() const override { return compilation_; }
    [[nodiscard]] const LoadedKernel* find_kernel(const std::string& name) const override;
    [[nodiscard]] std::optional<DeviceSpan> find_variable(const std::string& name) const override;
    [[nodiscard]] bool remembers_launches() const override { return has_global_variables_; }

private:
    Context context_;
    Compilation compilation_;
    bool has_global_variables_ = false;
    std::map<std::string, KernelSignature> signatures_;
    CUmod_st* module_ = nullptr;
    mutable std::mutex mutex_;
    mutable std::map<std::string, CudaKernel> kernels_;
};

}  // namespace assay::cuda
