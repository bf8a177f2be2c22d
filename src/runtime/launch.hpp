#pragma once

#include "assay/device.hpp"

namespace assay {

inline constexpr size_t buffer_alignment = 256;
inline constexpr uint32_t largest_group = 1024;

/// Refuses a launch that no device could run.
void validate(const Launch& launch);
void validate_shape(Dim3 grid, Dim3 group);

/// Every device words these alike.
[[noreturn]] void throw_timeout(Seconds timeout, int module_line = 0);
[[noreturn]] void throw_missing_kernel(const std::string& kernel);
void validate_argument_size(const std::string& kernel, size_t given_bytes, size_t wanted_bytes);

}  // namespace assay
