#pragma once

#include "resources/shaders.hpp"

namespace assay {

/// The statistics, and with `shows_code` the machine code; or a note that the driver offers none.
std::string driver_report_as_text(const Compilation::DriverReport& report, bool shows_code);

std::string shaders_as_text(const std::vector<resources::DriverKernel>& kernels, bool shows_code);
std::string shaders_as_json(const std::vector<resources::DriverKernel>& kernels, const DeviceInfo& device);

}  // namespace assay
