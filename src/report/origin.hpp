#pragma once

#include <string>

#include "assay/probe.hpp"

namespace assay {

/// Such as "cuda:0 (NVIDIA H100 80GB HBM3, sm_90a, driver 580.178.04, CUDA 13.0 driver JIT)".
std::string describe(const DeviceInfo& device);

/// The receipt on one line, with shortened hashes.
std::string describe(const Receipt& receipt);

std::string devices_as_table(const DeviceSurvey& survey);
std::string devices_as_json(const DeviceSurvey& survey);

}  // namespace assay
