#pragma once

#include "backend/hsa/agent.hpp"
#include "lang/amd_objects/code_object.hpp"

namespace assay::hsa {

class HsaKernel final : public LoadedKernel {
public:
    HsaKernel(const amdgpu::CodeKernel& kernel, uint64_t address)
        : LoadedKernel(kernel.signature), code(kernel), descriptor_address(address) {}

    void prepare(const LaunchShape& shape) const override { code.check(shape); }

    const amdgpu::CodeKernel code;
    const uint64_t descriptor_address;
};

/// Its kernels are HsaKernels. `target` is the agent's.
std::shared_ptr<LoadedModule> load_module(const Agent& agent, std::string_view target, const Module& module);

}  // namespace assay::hsa
