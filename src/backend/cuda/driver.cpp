#include "backend/cuda/driver.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>

#include "backend/cuda/cuda_runtime.hpp"
#include "support/fail.hpp"

namespace assay::cuda {
namespace {

void* open_library() {
    void* library = ::dlopen(driver_library, RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) {
        unsupported("NVIDIA's driver is not installed ({})", ::dlerror());
    }
    return library;
}

/// The library is a link to a file named for its version.
std::string version_of_library(void* entry_point) {
    constexpr std::string_view stem = "libcuda.so.";
    Dl_info found{};
    std::error_code ignored;
    const std::string file = ::dladdr(entry_point, &found) == 0
                                 ? ""
                                 : std::filesystem::canonical(found.dli_fname, ignored).filename().string();
    return file.starts_with(stem) && file != driver_library ? file.substr(stem.size()) : "unknown";
}

Driver load_driver() {
    // assay has its own cache, and one queue to the GPU is quicker to set up than the default eight.
    ::setenv("CUDA_CACHE_DISABLE", "1", 0);
    ::setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);

    void* library = open_library();
    Driver driver;
    const auto find = [library]<typename Function>(Function& function, const char* name, bool required) {
        function = reinterpret_cast<Function>(::dlsym(library, name));
        if (function == nullptr && required) {
            unsupported("NVIDIA's driver lacks {}; install one for CUDA 11 or later", name);
        }
    };
#define ASSAY_REQUIRE(name, ...) find(driver.name, #name, true);
#define ASSAY_FIND(name, ...) find(driver.name, #name, false);
    ASSAY_CUDA_ENTRY_POINTS(ASSAY_REQUIRE)
    ASSAY_CUDA_NEWER_ENTRY_POINTS(ASSAY_FIND)

    driver.check(driver.cuInit(0), "start");
    driver.check(driver.cuDriverGetVersion(&driver.cuda_version), "give its version");
    driver.version = version_of_library(reinterpret_cast<void*>(driver.cuInit));
    return driver;
}

}  // namespace

void require_driver() {
    // Loading the real library takes milliseconds, and failing to find it takes none.
    if (::access("/dev/nvidiactl", F_OK) != 0) {
        open_library();
    }
}

const Driver& Driver::get() {
    static const Driver driver = load_driver();
    return driver;
}

void Driver::fail(Result result, const char* action) const {
    const char* text = nullptr;
    cuGetErrorString(result, &text);
    const std::string reason = fmt::format("CUDA error {}, {}", result, text == nullptr ? "unknown" : text);
    constexpr std::string_view remedy = "-d model names the instruction and the thread";
    switch (result) {
        case illegal_address:
        case invalid_address_space: fault("the kernel used an address outside its memory ({}); {}", reason, remedy);
        case misaligned_address: fault("the kernel used a misaligned address ({}); {}", reason, remedy);
        case launch_timeout:
            fault("time-out: the display's watchdog stopped the kernel ({}); give it less work", reason);
        case launch_out_of_resources:
            bad_input("the kernel needs too many registers for this many threads ({}); lower --group-size", reason);
        case invalid_value: bad_input("the driver refused to {} ({}); check the launch's sizes", action, reason);
        default: break;
    }
    constexpr Result first_kernel_error = 700;
    if (result >= first_kernel_error && result <= launch_failed) {
        fault("the kernel faulted or trapped ({}); {}", reason, remedy);
    }
    unsupported("NVIDIA's driver could not {} ({})", action, reason);
}

}  // namespace assay::cuda
