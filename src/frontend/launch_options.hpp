#pragma once

#include "frontend/option.hpp"
#include "jobs/launch/launch_request.hpp"

namespace assay::frontend {

/// All but the file, the arguments and the device.
Options launch_options(LaunchRequest& request);

}  // namespace assay::frontend
