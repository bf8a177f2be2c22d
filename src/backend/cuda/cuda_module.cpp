#include "backend/cuda/cuda_module.hpp"

#include "lang/cuda/platform.hpp"

namespace assay::cuda {

void CudaKernel::prepare(const LaunchShape& shape) const {
    if (shape.shared_bytes <= allowed_shared_bytes_) {
        return;
    }
    const std::lock_guard lock(mutex_);
    const uint32_t bytes = std::max<uint32_t>(shape.shared_bytes, allowed_shared_bytes_);
    const Driver& driver = context_.enter();
    driver.check(
        driver.cuFuncSetAttribute(function_, func_attribute_max_dynamic_shared_size_bytes, static_cast<int>(bytes)),
        "give a group that much shared memory");
    allowed_shared_bytes_ = bytes;
}

// Reading the signatures also checks the file's bounds, which the driver cannot: it is given no size.
CudaModule::CudaModule(Context context, std::string cubin) : context_(context), compilation_{std::move(cubin)} {
    for (KernelSignature& signature : platform().signatures(compilation_.machine_code)) {
        signatures_.emplace(std::string(signature.name), std::move(signature));
    }
    has_global_variables_ = compilation_.machine_code.find(".nv.global") != std::string::npos;  // Its sections' names.
    const Driver& driver = context.enter();
    driver.check(driver.cuModuleLoadData(&module_, compilation_.machine_code.data()), "load the module");
}

CudaModule::~CudaModule() {
    context_.enter().cuCtxSynchronize();
    context_.driver.cuModuleUnload(module_);
}

const LoadedKernel* CudaModule::find_kernel(const std::string& name) const {
    const std::lock_guard lock(mutex_);
    if (const auto known = kernels_.find(name); known != kernels_.end()) {
        return &known->second;
    }
    if (!signatures_.contains(name)) {
        return nullptr;
    }
    const Driver& driver = context_.enter();
    CUfunc_st* function = nullptr;
    int shared_bytes = 0;
    driver.check(driver.cuModuleGetFunction(&function, module_, name.c_str()), "load the kernel");
    driver.check(driver.cuFuncGetAttribute(&shared_bytes, func_attribute_shared_size_bytes, function),
                 "load the kernel");
    driver.cuFuncSetAttribute(function, func_attribute_non_portable_cluster_size_allowed, 1);  // Older GPUs refuse.
    KernelSignature signature = signatures_.at(name);
    signature.static_shared_bytes = shared_bytes;
    return &kernels_.try_emplace(name, context_, function, std::move(signature)).first->second;
}

std::optional<DeviceSpan> CudaModule::find_variable(const std::string& name) const {
    Pointer address = 0;
    size_t bytes = 0;
    const Result result = context_.enter().cuModuleGetGlobal_v2(&address, &bytes, module_, name.c_str());
    if (result == not_found) {
        return std::nullopt;
    }
    context_.driver.check(result, "find the variable");
    return DeviceSpan{address, bytes};
}

}  // namespace assay::cuda
