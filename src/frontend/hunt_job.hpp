#pragma once

#include "frontend/option.hpp"
#include "jobs/hunt/hunt.hpp"

namespace assay::frontend {

/// All but the device.
Options hunt_options(hunt::Request& request);

/// Holds the device to PTX as written. Throws an Error for one that has no compiler of NVIDIA's.
hunt::Report hunt_on_device(const std::shared_ptr<Device>& device, const hunt::Request& request,
                            const Progress& progress = {});

}  // namespace assay::frontend
