#pragma once

#include <string>

#include "assay/device.hpp"

namespace assay::replay {

/// The code in a file that a device would load for a kernel: all of it, or its share of a fatbin or offload bundle.
std::string read_module(const std::string& path, const DeviceInfo& device, const std::string& kernel);

/// A processor that runs the file's code. Empty unless that is AMD's.
std::string amd_target_of(const std::string& path);

}  // namespace assay::replay
