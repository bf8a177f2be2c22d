#include "backend/cuda/driver.hpp"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "backend/cuda/cuda_backend.hpp"
#include "support/fail.hpp"
#include "support/shared_library.hpp"

namespace assay::cuda {
namespace {

bool has_kernel_driver() {
    return ::access("/dev/nvidiactl", F_OK) == 0;
}

SharedLibrary open_library() {
    if (has_kernel_driver()) {
        return {{driver_library}, "there is an NVIDIA GPU, but its driver's library does not load"};
    }
    return {{driver_library}, "NVIDIA's driver is not installed", Status::no_device};
}

/// The library is a link to a file named for its version.
std::string version_of(const SharedLibrary& library) {
    constexpr std::string_view stem = "libcuda.so.";
    const std::string file = std::filesystem::path(library.file_of("cuInit")).filename().string();
    return file.starts_with(stem) && file != driver_library ? file.substr(stem.size()) : "unknown";
}

Driver load_driver() {
    const SharedLibrary library = open_library();
    if (!library.file_of("assay_cuInit").empty()) {
        fail(Status::no_device, "under 'assay emulate' the driver is the model's, and there is no GPU");
    }
    Driver driver;
#define ASSAY_REQUIRE(name, ...)                                                          \
    if (!library.find(driver.name, #name)) {                                              \
        unsupported("NVIDIA's driver lacks {}; install one for CUDA 11 or later", #name); \
    }
#define ASSAY_FIND_FOR_GRAPHS(name, ...) driver.has_graphs &= library.find(driver.name, #name);
#define ASSAY_FIND_FOR_REPLAY(name, ...) driver.has_replay_calls &= library.find(driver.name, #name);
    ASSAY_CUDA_ENTRY_POINTS(ASSAY_REQUIRE)
    ASSAY_CUDA_GRAPH_ENTRY_POINTS(ASSAY_FIND_FOR_GRAPHS)
    ASSAY_CUDA_REPLAY_ENTRY_POINTS(ASSAY_FIND_FOR_REPLAY)

    driver.check(driver.cuInit(0), "start");
    driver.check(driver.cuDriverGetVersion(&driver.cuda_version), "give its version");
    driver.version = version_of(library);
    return driver;
}

}  // namespace

void tune_for_worker() {
    // assay has its own cache, and one queue to the GPU is quicker to set up than the default eight.
    ::setenv("CUDA_CACHE_DISABLE", "1", 0);
    ::setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
}

void require_driver() {
    // Loading the real library takes milliseconds, and failing to find it takes none.
    if (!has_kernel_driver()) {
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
    const auto status = static_cast<Status>(result);
    constexpr std::string_view remedy = "for PTX, -d model names the instruction and the thread";
    switch (result) {
        case illegal_address:
        case invalid_address_space:
            assay::fail(Status::illegal_address, "the kernel used an address outside its memory ({}); {}", reason,
                        remedy);
        case misaligned_address: assay::fail(status, "the kernel used a misaligned address ({}); {}", reason, remedy);
        case illegal_instruction:
            assay::fail(status,
                        "the kernel reached an illegal instruction ({}); check its encoding, its registers and "
                        "that all threads of a warp take part",
                        reason);
        case launch_timeout:
            assay::fail(status, "time-out: the display's watchdog stopped the kernel ({}); give it less work", reason);
        case launch_out_of_resources:
            assay::fail(status, "the kernel needs too many registers for this many threads ({}); lower --group-size",
                        reason);
        case assertion: assay::fail(status, "the kernel failed an assertion ({}); {}", reason, remedy);
        case cooperative_launch_too_large:
            assay::fail(status, "a cooperative grid must fit on the chip at once ({}); use fewer groups", reason);
        case invalid_cluster_size:
            assay::fail(status, "the kernel cannot run in these clusters ({}); see the size that it states", reason);
        case invalid_value:
        case host_memory_already_registered:
            assay::fail(status, "the driver refused to {} ({}); check the sizes", action, reason);
        case invalid_image:
        case invalid_source: assay::fail(Status::invalid_image, "the driver refused the cubin ({})", reason);
        case no_binary_for_gpu:
            assay::fail(status, "the cubin is for another GPU ({}); build it for this one, or give PTX", reason);
        case unsupported_ptx_version:
            unsupported("NVIDIA's driver is too old for the module's .version ({}); lower it, or update the driver",
                        reason);
        case no_device:
        case stub_library:
            throw Error(ErrorKind::unsupported, fmt::format("NVIDIA's driver could not {} ({})", action, reason), 0,
                        result == stub_library && has_kernel_driver() ? Status::unspecified : Status::no_device);
        case out_of_memory: assay::fail(status, "NVIDIA's driver could not {} ({})", action, reason);
        default: break;
    }
    if (result >= illegal_address && result <= launch_failed) {
        assay::fail(Status::launch_failure, "the kernel faulted or trapped ({}); {}", reason, remedy);
    }
    unsupported("NVIDIA's driver could not {} ({})", action, reason);
}

}  // namespace assay::cuda
