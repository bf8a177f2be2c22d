#pragma once

#include "assay/device.hpp"
#include "backend/cuda/driver.hpp"

namespace assay::cuda {

int attribute_of(const Driver& driver, int device, Constant which);
DeviceInfo describe(const Driver& driver, int device, int ordinal);

}  // namespace assay::cuda
