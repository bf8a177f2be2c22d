#pragma once

// The few entry points of NVIDIA's driver API that assay uses, so that it builds with no CUDA toolkit.
// A test holds them to cuda.h where that is present.

#include <cstddef>
#include <string>

struct CUctx_st;
struct CUmod_st;
struct CUfunc_st;
struct CUstream_st;
struct CUlinkState_st;
struct CUevent_st;
struct CUgraph_st;
struct CUgraphNode_st;
struct CUgraphExec_st;

namespace assay::cuda {

using Result = int;
using Pointer = unsigned long long;

// The names after "CUDA_ERROR_" or "CU_" in cuda.h, in lower case.
enum Constant : int {
    invalid_value = 1,
    out_of_memory = 2,
    stub_library = 34,
    no_device = 100,
    invalid_image = 200,
    no_binary_for_gpu = 209,
    invalid_ptx = 218,
    unsupported_ptx_version = 222,
    invalid_source = 300,
    not_found = 500,
    not_ready = 600,
    illegal_address = 700,
    launch_out_of_resources = 701,
    launch_timeout = 702,
    assertion = 710,  // "assert" there.
    host_memory_already_registered = 712,
    illegal_instruction = 715,
    misaligned_address = 716,
    invalid_address_space = 717,
    launch_failed = 719,
    cooperative_launch_too_large = 720,
    invalid_cluster_size = 912,

    device_attribute_warp_size = 10,
    device_attribute_clock_rate = 13,
    device_attribute_multiprocessor_count = 16,
    device_attribute_integrated = 18,
    device_attribute_max_shared_memory_per_block_optin = 97,
    device_attribute_compute_capability_major = 75,
    device_attribute_compute_capability_minor = 76,
    func_attribute_shared_size_bytes = 1,
    func_attribute_max_dynamic_shared_size_bytes = 8,
    jit_error_log_buffer = 5,
    jit_error_log_buffer_size_bytes = 6,
    jit_optimization_level = 7,
    jit_input_ptx = 1,
    jit_input_fatbinary = 2,
    graph_node_type_kernel = 0,
    memhostregister_devicemap = 2,
    memhostalloc_devicemap = 2,
    memorytype_host = 1,
    memorytype_device = 2,
    event_disable_timing = 2,
    func_attribute_num_regs = 4,
    func_attribute_preferred_shared_memory_carveout = 9,
    func_attribute_non_portable_cluster_size_allowed = 14,
    launch_attribute_cooperative = 2,
    launch_attribute_cluster_dimension = 4,
    mem_allocation_type_pinned = 1,
    mem_location_type_device = 1,
    mem_access_flags_prot_readwrite = 3,
    pointer_attribute_memory_type = 2,
    pointer_attribute_device_ordinal = 9,
    pointer_attribute_range_start_addr = 11,
    pointer_attribute_range_size = 12,
    stream_non_blocking = 1,
    launch_param_buffer_pointer_as_int = 1,
    launch_param_buffer_size_as_int = 2,
};

/// CUDA_MEMCPY3D
struct CopyParameters {
    struct Side {
        size_t x_bytes = 0;
        size_t y = 0;
        size_t z = 0;
        size_t level = 0;
        int memory_type = 0;
        void* host = nullptr;
        Pointer device = 0;
        void* array = nullptr;
        void* reserved = nullptr;
        size_t pitch = 0;
        size_t height = 0;
    };

    Side from;
    Side to;
    size_t width_bytes = 0;
    size_t height = 0;
    size_t depth = 0;
};

/// CUDA_KERNEL_NODE_PARAMS_v2
struct KernelParameters {
    CUfunc_st* function = nullptr;
    unsigned grid[3] = {};
    unsigned group[3] = {};
    unsigned shared_bytes = 0;
    void** parameters = nullptr;
    void** extra = nullptr;
    void* kernel = nullptr;
    CUctx_st* context = nullptr;
};

/// CUDA_MEMSET_NODE_PARAMS
struct FillParameters {
    Pointer to = 0;
    size_t pitch = 0;
    unsigned value = 0;
    unsigned element_bytes = 0;
    size_t width = 0;
    size_t height = 0;
};

/// CUDA_HOST_NODE_PARAMS
struct HostParameters {
    void (*function)(void*) = nullptr;
    void* data = nullptr;
};

/// CUlaunchAttributeValue
struct LaunchAttributeValue {
    alignas(8) uint32_t words[16] = {};
};

/// CUlaunchAttribute
struct LaunchAttribute {
    int id = 0;
    LaunchAttributeValue value;
};

/// CUlaunchConfig
struct LaunchConfig {
    unsigned grid[3] = {};
    unsigned group[3] = {};
    unsigned shared_bytes = 0;
    CUstream_st* stream = nullptr;
    LaunchAttribute* attributes = nullptr;
    unsigned attribute_count = 0;
};

/// CUmemAllocationProp
struct AllocationProperties {
    int type = mem_allocation_type_pinned;
    int handle_types = 0;
    int location_type = mem_location_type_device;
    int device = 0;
    void* windows_data = nullptr;
    uint64_t flags = 0;
};

/// CUmemAccessDesc
struct AccessDescription {
    int location_type = mem_location_type_device;
    int device = 0;
    int flags = mem_access_flags_prot_readwrite;
};

// clang-format off
#define ASSAY_CUDA_ENTRY_POINTS(X) \
    X(cuInit, unsigned) \
    X(cuDriverGetVersion, int*) \
    X(cuGetErrorString, Result, const char**) \
    X(cuDeviceGetCount, int*) \
    X(cuDeviceGet, int*, int) \
    X(cuDeviceGetName, char*, int, int) \
    X(cuDeviceGetAttribute, int*, int, int) \
    X(cuDevicePrimaryCtxRetain, CUctx_st**, int) \
    X(cuDevicePrimaryCtxRelease_v2, int) \
    X(cuCtxSetCurrent, CUctx_st*) \
    X(cuCtxSynchronize, void) \
    X(cuLinkCreate_v2, unsigned, int*, void**, CUlinkState_st**) \
    X(cuLinkAddData_v2, CUlinkState_st*, int, void*, size_t, const char*, unsigned, int*, void**) \
    X(cuLinkComplete, CUlinkState_st*, void**, size_t*) \
    X(cuLinkDestroy, CUlinkState_st*) \
    X(cuModuleLoadData, CUmod_st**, const void*) \
    X(cuModuleUnload, CUmod_st*) \
    X(cuModuleGetFunction, CUfunc_st**, CUmod_st*, const char*) \
    X(cuModuleGetGlobal_v2, Pointer*, size_t*, CUmod_st*, const char*) \
    X(cuFuncGetAttribute, int*, int, CUfunc_st*) \
    X(cuFuncSetAttribute, CUfunc_st*, int, int) \
    X(cuMemAlloc_v2, Pointer*, size_t) \
    X(cuMemFree_v2, Pointer) \
    X(cuMemGetInfo_v2, size_t*, size_t*) \
    X(cuMemHostAlloc, void**, size_t, unsigned) \
    X(cuMemFreeHost, void*) \
    X(cuMemHostRegister_v2, void*, size_t, unsigned) \
    X(cuMemHostUnregister, void*) \
    X(cuMemHostGetDevicePointer_v2, Pointer*, void*, unsigned) \
    X(cuMemcpyAsync, Pointer, Pointer, size_t, CUstream_st*) \
    X(cuMemcpy3DAsync_v2, const CopyParameters*, CUstream_st*) \
    X(cuMemsetD8Async, Pointer, unsigned char, size_t, CUstream_st*) \
    X(cuMemsetD2D8Async, Pointer, size_t, unsigned char, size_t, size_t, CUstream_st*) \
    X(cuStreamCreate, CUstream_st**, unsigned) \
    X(cuStreamDestroy_v2, CUstream_st*) \
    X(cuStreamSynchronize, CUstream_st*) \
    X(cuStreamQuery, CUstream_st*) \
    X(cuStreamWaitEvent, CUstream_st*, CUevent_st*, unsigned) \
    X(cuEventCreate, CUevent_st**, unsigned) \
    X(cuEventDestroy_v2, CUevent_st*) \
    X(cuEventRecord, CUevent_st*, CUstream_st*) \
    X(cuEventQuery, CUevent_st*) \
    X(cuEventSynchronize, CUevent_st*) \
    X(cuEventElapsedTime, float*, CUevent_st*, CUevent_st*) \
    X(cuLaunchHostFunc, CUstream_st*, void (*)(void*), void*) \
    X(cuLaunchKernel, CUfunc_st*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, CUstream_st*, void**, void**)

// Drivers before CUDA 12 lack some of these.
#define ASSAY_CUDA_GRAPH_ENTRY_POINTS(X) \
    X(cuGraphCreate, CUgraph_st**, unsigned) \
    X(cuGraphDestroy, CUgraph_st*) \
    X(cuGraphAddKernelNode_v2, CUgraphNode_st**, CUgraph_st*, CUgraphNode_st* const*, size_t, const KernelParameters*) \
    X(cuGraphAddMemcpyNode, CUgraphNode_st**, CUgraph_st*, CUgraphNode_st* const*, size_t, const CopyParameters*, CUctx_st*) \
    X(cuGraphAddMemsetNode, CUgraphNode_st**, CUgraph_st*, CUgraphNode_st* const*, size_t, const FillParameters*, CUctx_st*) \
    X(cuGraphAddHostNode, CUgraphNode_st**, CUgraph_st*, CUgraphNode_st* const*, size_t, const HostParameters*) \
    X(cuGraphInstantiateWithFlags, CUgraphExec_st**, CUgraph_st*, unsigned long long) \
    X(cuGraphExecDestroy, CUgraphExec_st*) \
    X(cuGraphLaunch, CUgraphExec_st*, CUstream_st*)

// Without these, a replay relocates its memory and has no clusters.
#define ASSAY_CUDA_REPLAY_ENTRY_POINTS(X) \
    X(cuLaunchKernelEx, const LaunchConfig*, CUfunc_st*, void**, void**) \
    X(cuGraphKernelNodeSetAttribute, CUgraphNode_st*, int, const LaunchAttributeValue*) \
    X(cuMemGetAllocationGranularity, size_t*, const AllocationProperties*, int) \
    X(cuMemAddressReserve, Pointer*, size_t, size_t, Pointer, unsigned long long) \
    X(cuMemAddressFree, Pointer, size_t) \
    X(cuMemCreate, unsigned long long*, size_t, const AllocationProperties*, unsigned long long) \
    X(cuMemRelease, unsigned long long) \
    X(cuMemMap, Pointer, size_t, size_t, unsigned long long, unsigned long long) \
    X(cuMemUnmap, Pointer, size_t) \
    X(cuMemSetAccess, Pointer, size_t, const AccessDescription*, size_t)
// clang-format on

inline constexpr const char* driver_library = "libcuda.so.1";

struct Driver {
#define ASSAY_DECLARE(name, ...) Result (*name)(__VA_ARGS__) = nullptr;  // NOLINT(bugprone-macro-parentheses)
    ASSAY_CUDA_ENTRY_POINTS(ASSAY_DECLARE)
    ASSAY_CUDA_GRAPH_ENTRY_POINTS(ASSAY_DECLARE)
    ASSAY_CUDA_REPLAY_ENTRY_POINTS(ASSAY_DECLARE)
#undef ASSAY_DECLARE

    bool has_graphs = true;
    bool has_replay_calls = true;
    int cuda_version = 0;  ///< 13000 for 13.0.
    std::string version;   ///< Such as "580.178.04".

    /// Loads and initialises the driver on first use. Throws an Error where there is none.
    static const Driver& get();

    /// Throws an Error of the right kind, in plain words, unless the result is success.
    void check(Result result, const char* action) const {
        if (result != 0) {
            fail(result, action);
        }
    }
    [[noreturn]] void fail(Result result, const char* action) const;

    /// The result of a query.
    [[nodiscard]] bool is_ready(Result result) const {
        check(result == not_ready ? 0 : result, "finish its work");
        return result == 0;
    }
};

/// What every object of one GPU needs. A call to the driver must come after `enter` on the same thread.
struct Context {
    const Driver& driver;
    CUctx_st* handle = nullptr;

    const Driver& enter() const {
        driver.cuCtxSetCurrent(handle);
        return driver;
    }
};

}  // namespace assay::cuda
