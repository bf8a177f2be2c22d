#pragma once

// The kernels and variables that nvcc's code registers as a program starts. PyTorch has tens of thousands, so nothing
// is loaded until it is used.

#include <memory>

#include "cuda/state/module.hpp"

namespace assay::libcuda {

/// `stand_in` is what the host's code has in the place of the kernel or variable. The name must outlive the module.
void register_symbol(Module& module, const void* stand_in, const char* name);

/// The host's code reaches a managed variable through that pointer.
void register_managed_variable(Module& module, void** pointer, const char* name);
void point_to_managed_variables(Module& module);

void unregister(Module& module);

/// Null for an address that stands for nothing.
std::shared_ptr<Function> registered_function(const void* stand_in);

/// Throws an Error for one.
DeviceSpan registered_variable(const void* stand_in);

}  // namespace assay::libcuda
