#pragma once

#include "assay/device.hpp"
#include "backend/pipe/route.hpp"

namespace assay::pipe {

/// Starts the server, which stays warm, is started again after it has died or hung, and ends with the Device.
std::shared_ptr<Device> open_device(const Route& route);

}  // namespace assay::pipe
