#pragma once

#include "assay/device.hpp"

namespace assay {

inline constexpr size_t buffer_alignment = 256;
inline constexpr uint32_t largest_group = 1024;
inline constexpr uint32_t deepest_group = 64;
inline constexpr Dim3 largest_grid{0x7fffffff, 65535, 65535};
inline constexpr size_t usual_shared_bytes = size_t{48} << 10;  ///< In CUDA, a kernel must ask for more.
inline constexpr size_t largest_argument_bytes = 32764;

inline bool is_elf(std::string_view bytes) {
    return bytes.starts_with("\177ELF");
}

inline bool is_spirv(std::string_view bytes) {
    return bytes.starts_with("\x03\x02\x23\x07");
}

inline bool is_vulkan(const DeviceInfo& device) {
    return device.target.starts_with("vulkan");
}

/// Refuses a launch that no device could run.
void validate(const Launch& launch);
void validate_shape(Dim3 grid, Dim3 group);

/// Every device words this alike.
[[noreturn]] void throw_timeout(Seconds timeout, int module_line = 0);

}  // namespace assay
