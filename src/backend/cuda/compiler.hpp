#pragma once

#include <string>

#include "assay/device.hpp"
#include "backend/cuda/driver.hpp"

namespace assay::cuda {

/// The cubin for the current context's GPU, from the cache or from the driver's compiler.
std::string compile(const Driver& driver, const DeviceInfo& device, const Module& module);

}  // namespace assay::cuda
