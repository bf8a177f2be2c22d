#pragma once

#include "frontend/option.hpp"
#include "jobs/hunt/hunt.hpp"

namespace assay::frontend {

/// All but the device.
Options hunt_options(hunt::Request& request);

}  // namespace assay::frontend
