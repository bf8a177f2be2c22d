#pragma once

#include "assay/device.hpp"

namespace assay {

/// A kernel as a Vulkan driver compiled it.
struct ShaderKernel {
    std::string file;
    uint64_t static_shared_bytes = 0;
    Compilation::DriverReport report;
};

/// The statistics, and with `shows_code` the machine code; or a note that the driver offers none.
std::string driver_report_as_text(const Compilation::DriverReport& report, bool shows_code);

std::string shaders_as_text(const std::vector<ShaderKernel>& kernels, bool shows_code);
std::string shaders_as_json(const std::vector<ShaderKernel>& kernels, const DeviceInfo& device);

}  // namespace assay
