#include <sys/wait.h>
#include <unistd.h>

#include <set>
#include <thread>

#include "calls.hpp"

PART(attributes) {
    // Where the card sits, who made the board, and how its owner set it up.
    const std::set<int> of_the_card = {32, 33, 34, 50, 85, 134, 140};
    DO(cuInit(0));
    for (int attribute = 0; attribute <= CU_DEVICE_ATTRIBUTE_MAX; ++attribute) {
        int value = -7;
        const int status = cuDeviceGetAttribute(&value, static_cast<CUdevice_attribute>(attribute), 0);
        std::printf(of_the_card.count(attribute) != 0 ? "%d: %d\n" : "%d: %d %d\n", attribute, status, value);
    }
    cudaDeviceProp properties;
    DO(cudaGetDeviceProperties(&properties, 0));
    std::puts(properties.name);
    properties.uuid = {};
    properties.totalGlobalMem >>= 30;
    properties.ECCEnabled = properties.pciBusID = properties.pciDeviceID = properties.pciDomainID = 0;
    properties.hostNumaId = properties.gpuPciSubsystemID = properties.multiGpuBoardGroupID = 0;
    for (size_t offset = offsetof(cudaDeviceProp, totalGlobalMem); offset < offsetof(cudaDeviceProp, reserved);
         offset += 4) {
        std::printf(" %d", *reinterpret_cast<int*>(reinterpret_cast<char*>(&properties) + offset));
    }
    std::puts("");
    SHOW(cudaGetDeviceProperties(&properties, 1));
    SHOW(cudaSetDevice(1));
    int least = 0, greatest = 0;
    DO(cudaDeviceGetStreamPriorityRange(&least, &greatest));
    std::printf("priorities %d to %d\n", least, greatest);
    SHOW(cudaDeviceCanAccessPeer(&least, 0, 0));
    SHOW(cudaDeviceEnablePeerAccess(0, 0));
    SHOW(cuDeviceGet(&least, 1));
}

PART(error_texts) {
    for (const int code :
         {0,   1,   2,   3,   4,   9,   12,  13,  21,  35,  98,  100, 101, 200, 201, 209, 215, 217, 218,
          221, 222, 301, 400, 401, 402, 500, 600, 700, 701, 702, 704, 705, 708, 709, 710, 712, 713, 715,
          716, 719, 720, 800, 801, 900, 901, 902, 903, 904, 905, 906, 907, 908, 910, 912, 999, 998}) {
        const char *name = "", *text = "";
        const int status = cuGetErrorName(static_cast<CUresult>(code), &name);
        cuGetErrorString(static_cast<CUresult>(code), &text);
        const auto error = static_cast<cudaError_t>(code);
        std::printf("%d %s: %s; %d %s: %s\n", code, cudaGetErrorName(error), cudaGetErrorString(error), status,
                    name == nullptr ? "null" : name, text == nullptr ? "null" : text);
    }
}

PART(limits) {
    size_t value = 0;
    for (int limit = 0; limit < 8; ++limit) {
        const int status = cudaDeviceGetLimit(&value, static_cast<cudaLimit>(limit));
        std::printf("limit %d: %d %zu\n", limit, status, status == 0 ? value : 0);
    }
    SHOW(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
    DO(cudaDeviceGetLimit(&value, cudaLimitStackSize));
    SHOW(value);
    cudaFuncCache cache;
    DO(cudaDeviceSetCacheConfig(cudaFuncCachePreferShared));
    DO(cudaDeviceGetCacheConfig(&cache));
    SHOW(cache);
    unsigned flags = 0;
    DO(cudaGetDeviceFlags(&flags));
    SHOW(flags);
    SHOW(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
    DO(cudaGetDeviceFlags(&flags));
    SHOW(flags);
    SHOW(cudaSetDeviceFlags(0x8000));
}

PART(contexts) {
    int count = 0, is_active = 0;
    unsigned flags = 0;
    CUcontext primary = nullptr, own = nullptr, current = nullptr;
    CUdeviceptr memory = 0;
    SHOW(cuDeviceGetCount(&count));
    SHOW(cuCtxGetCurrent(&current));
    SHOW(cuDriverGetVersion(&count));
    SHOW(cuInit(1));
    DO(cuInit(0));
    SHOW(cuMemAlloc(&memory, 4));
    SHOW(cuCtxGetDevice(&count));
    SHOW(cuCtxPopCurrent(&current));
    DO(cudaGetDeviceCount(&count));
    DO(cudaGetDevice(&count));
    DO(cuDevicePrimaryCtxGetState(0, &flags, &is_active));
    SHOW(is_active);
    DO(cudaSetDevice(0));
    DO(cuDevicePrimaryCtxGetState(0, &flags, &is_active));
    SHOW(is_active);
    DO(cuDevicePrimaryCtxRetain(&primary, 0));
    DO(cuCtxGetCurrent(&current));
    SHOW(current == primary);
    DO(cuCtxCreate(&own, nullptr, CU_CTX_SCHED_YIELD, 0));
    DO(cuCtxGetFlags(&flags));
    SHOW(flags);
    int* values = zeros(2);
    add_to<<<1, 2>>>(values, 3);
    show_words(values, 2);
    DO(cuPointerGetAttribute(&current, CU_POINTER_ATTRIBUTE_CONTEXT, address_of(values)));
    SHOW(current == own);
    DO(cuCtxGetApiVersion(own, &flags));
    SHOW(flags);
    DO(cuCtxDestroy(own));
    DO(cuCtxGetCurrent(&current));
    SHOW(current == primary);
    SHOW(cuMemFree(address_of(values)));
    std::thread([&] {
        DO(cuCtxGetCurrent(&current));
        SHOW(current == nullptr);
        DO(cudaFree(nullptr));
        DO(cuCtxGetCurrent(&current));
        SHOW(current == primary);
    }).join();
    values = zeros(2);
    DO(cudaDeviceReset());
    SHOW(cudaFree(values));
    values = zeros(2);
    add_to<<<1, 2>>>(values, 4);
    show_words(values, 2);
    if (fork() == 0) {
        SHOW(cudaMalloc(&values, 4));
        SHOW(cuInit(0));
        _exit(0);
    }
    wait(nullptr);
}

PART(entry_points) {
    void* found = nullptr;
    CUdriverProcAddressQueryResult result;
    SHOW(cuGetProcAddress("cuNothing", &found, 13000, 0, &result));
    SHOW(result);
    SHOW(cuGetProcAddress("cuLaunchKernelEx", &found, 11000, 0, &result));
    SHOW(result);
    SHOW(cuGetProcAddress("cuInit", &found, 99000, 0, &result));
    SHOW(cuGetProcAddress("cuMemAlloc_v2", &found, 13000, 0, &result));
    SHOW(result);
    SHOW(cuGetProcAddress("cuTexObjectCreate", &found, 13000, 0, &result));
    SHOW(found != nullptr);
    DO(cuGetProcAddress("cuMemAlloc", &found, 12000, 0, nullptr));
    CUdeviceptr memory = 0;
    DO(cudaFree(nullptr));
    SHOW(reinterpret_cast<decltype(&cuMemAlloc)>(found)(&memory, 8));
    SHOW(cudaMemset(reinterpret_cast<void*>(memory), 0, 8));
    cudaDriverEntryPointQueryResult status;
    SHOW(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &found, 12000, cudaEnableDefault, &status));
    SHOW(status);
    SHOW(cudaGetDriverEntryPointByVersion("cuNothing", &found, 12000, cudaEnableDefault, &status));
    SHOW(status);
}
