#include "backend/cuda/description.hpp"

#include <fmt/format.h>

#include "backend/cuda/compiler.hpp"

namespace assay::cuda {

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
    };
}

}  // namespace assay::cuda
