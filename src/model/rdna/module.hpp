#pragma once

#include "lang/amd_objects/target.hpp"
#include "model/core/address_space.hpp"
#include "runtime/backend.hpp"

namespace assay::model::rdna {

/// Puts a code object in the model's memory. Its kernels are RunnableKernels, and threads may launch them at once.
std::shared_ptr<LoadedModule> load_module(const Module& module, const amdgpu::Target& target,
                                          std::shared_ptr<AddressSpace> memory);

}  // namespace assay::model::rdna
