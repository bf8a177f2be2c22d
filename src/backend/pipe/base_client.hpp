#pragma once

#include "assay/device.hpp"
#include "backend/pipe/route.hpp"

namespace assay::pipe {

/// A device on a server that has only the base opcodes. It runs launches whose arguments are just their buffers.
std::shared_ptr<Device> open_base_device(Route route);

}  // namespace assay::pipe
