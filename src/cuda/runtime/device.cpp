#include "cuda/runtime/calls.hpp"
#include "runtime/launch.hpp"
#include "support/process.hpp"

using namespace assay;
using namespace assay::cudart;

namespace {

const Runtime* open_chosen_device() {
    try {
        return new Runtime(open_runtime(environment_variable("ASSAY_DEVICE")));
    } catch (const Error& error) {
        refuse(cudaErrorNoDevice, fmt::format("ASSAY_DEVICE: {}", error.what()));
    }
}

cudaDeviceProp describe_device(int device) {
    require_device(device);
    const DeviceProperties own = runtime().properties();
    cudaDeviceProp properties{.totalGlobalMem = runtime().memory_use().total_bytes,
                              .totalConstMem = size_t{64} << 10,
                              .sharedMemPerBlock = usual_shared_bytes,
                              .sharedMemPerBlockOptin = static_cast<size_t>(own.most_shared_bytes),
                              .major = own.major,
                              .minor = own.minor,
                              .multiProcessorCount = own.multiprocessors,
                              .warpSize = own.warp_size,
                              .clockRate = own.clock_khz,
                              .maxThreadsPerBlock = largest_group,
                              .maxThreadsDim = {largest_group, largest_group, deepest_group},
                              .maxGridSize = {largest_grid.x, largest_grid.y, largest_grid.z},
                              .integrated = own.is_integrated ? 1 : 0,
                              .canMapHostMemory = 1,
                              .unifiedAddressing = 1,
                              .concurrentKernels = 1};
    runtime().info().name.copy(properties.name, sizeof properties.name - 1);
    return properties;
}

int attribute_of(const cudaDeviceProp& properties, cudaDeviceAttr attribute) {
    switch (attribute) {
        case cudaDevAttrMaxThreadsPerBlock: return properties.maxThreadsPerBlock;
        case cudaDevAttrMaxSharedMemoryPerBlock: return static_cast<int>(properties.sharedMemPerBlock);
        case cudaDevAttrWarpSize: return properties.warpSize;
        case cudaDevAttrClockRate: return properties.clockRate;
        case cudaDevAttrMultiProcessorCount: return properties.multiProcessorCount;
        case cudaDevAttrIntegrated: return properties.integrated;
        case cudaDevAttrCanMapHostMemory: return properties.canMapHostMemory;
        case cudaDevAttrUnifiedAddressing: return properties.unifiedAddressing;
        case cudaDevAttrComputeCapabilityMajor: return properties.major;
        case cudaDevAttrComputeCapabilityMinor: return properties.minor;
        case cudaDevAttrMaxSharedMemoryPerBlockOptin: return static_cast<int>(properties.sharedMemPerBlockOptin);
    }
    bad_input("attribute {} is not known here", static_cast<int>(attribute));
}

}  // namespace

const Runtime& cudart::runtime() {
    static const Runtime* const opened = open_chosen_device();
    throw_any_fault();
    return *opened;
}

void cudart::require_device(int device) {
    runtime();
    if (device != 0) {
        refuse(cudaErrorInvalidDevice, "the only device is number 0; ASSAY_DEVICE chooses it");
    }
}

cudaError_t cudaGetDeviceCount(int* count) {
    return call([&] {
        given(count) = 0;
        runtime();
        *count = 1;
    });
}

cudaError_t cudaGetDevice(int* device) {
    return call([&] {
        runtime();
        given(device) = 0;
    });
}

cudaError_t cudaSetDevice(int device) {
    return call([&] { require_device(device); });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
    return call([&] {
        require_flags(flags, cudaDeviceScheduleSpin | cudaDeviceScheduleYield | cudaDeviceScheduleBlockingSync |
                                 cudaDeviceMapHost);
    });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
    return call([&] { given(properties) = describe_device(device); });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
    return call([&] { given(value) = attribute_of(describe_device(device), attribute); });
}

cudaError_t cudaDeviceSynchronize() {
    return call([] { runtime().synchronize(); });
}

cudaError_t cudaDeviceReset() {
    return cudaDeviceSynchronize();
}

cudaError_t cudaRuntimeGetVersion(int* version) {
    return call([&] { given(version) = CUDART_VERSION; });
}

cudaError_t cudaDriverGetVersion(int* version) {
    return cudaRuntimeGetVersion(version);
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
    return call([&] {
        require_device(device);
        require_device(peer);
        given(can) = 0;
    });
}

cudaError_t cudaDeviceEnablePeerAccess(int /*peer*/, unsigned /*flags*/) {
    return call([] { refuse(cudaErrorInvalidDevice, "there is only one device, which is not its own peer"); });
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
    return call([&] {
        require_device(peer);
        refuse(cudaErrorPeerAccessNotEnabled, "there is only one device, which is not its own peer");
    });
}
