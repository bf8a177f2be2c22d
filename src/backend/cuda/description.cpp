#include "backend/cuda/description.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backend/cuda/compiler.hpp"
#include "lang/cuda/release.hpp"
#include "support/platform.hpp"

namespace assay::cuda {
namespace {

/// Emulators go by the driver's name too. Only the real one, once started, has a GPU's device file open.
bool talks_to_a_gpu() {
    // On a PC, on a Jetson, and under Windows.
    constexpr std::string_view device_files[] = {"/dev/nvidia", "/dev/nvgpu", "/dev/nvhost", "/dev/dxg"};
    return std::ranges::any_of(open_files(), [&](const std::string& path) {
        return std::ranges::any_of(device_files, [&](std::string_view start) { return path.starts_with(start); });
    });
}

}  // namespace

int attribute_of(const Driver& driver, int device, Constant which) {
    int value = 0;
    driver.check(driver.cuDeviceGetAttribute(&value, which, device), "describe the GPU");
    return value;
}

DeviceInfo describe(const Driver& driver, int device, int ordinal) {
    char name[256] = {};
    driver.check(driver.cuDeviceGetName(name, sizeof name - 1, device), "name the GPU");
    const int major = attribute_of(driver, device, device_attribute_compute_capability_major);
    const int minor = attribute_of(driver, device, device_attribute_compute_capability_minor);
    // The suffix adds the chip's own instructions, and came with CUDA 12.
    const bool has_suffix = major >= 9 && driver.cuda_version >= 12000;
    return {
        .id = fmt::format("cuda:{}", ordinal),
        .name = name,
        .target = fmt::format("sm_{}{}{}", major, minor, has_suffix ? "a" : ""),
        .driver = driver.version,
        .compiler = fmt::format("CUDA {}.{} driver JIT", driver.cuda_version / 1000, driver.cuda_version % 1000 / 10),
        .ptx_version = newest_ptx_version(driver.cuda_version),
        .is_hardware = true,
        .is_simulated = !talks_to_a_gpu(),
    };
}

}  // namespace assay::cuda
