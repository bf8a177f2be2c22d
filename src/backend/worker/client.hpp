#pragma once

#include <memory>
#include <string>

#include "assay/device.hpp"

namespace assay::worker {

/// The named device in a process of its own, which stays warm, is replaced after a fault or time-out, and ends with
/// the Device or with this process.
std::shared_ptr<Device> open_in_worker(const std::string& name);

}  // namespace assay::worker
