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

namespace assay::cuda {

using Result = int;
using Pointer = unsigned long long;

// The names after "CUDA_ERROR_" or "CU_" in cuda.h, in lower case.
enum Constant : int {
    invalid_value = 1,
    out_of_memory = 2,
    no_device = 100,
    invalid_ptx = 218,
    not_found = 500,
    illegal_address = 700,
    launch_out_of_resources = 701,
    launch_timeout = 702,
    illegal_instruction = 715,
    misaligned_address = 716,
    invalid_address_space = 717,
    launch_failed = 719,

    device_attribute_compute_capability_major = 75,
    device_attribute_compute_capability_minor = 76,
    func_attribute_max_dynamic_shared_size_bytes = 8,
    jit_error_log_buffer = 5,
    jit_error_log_buffer_size_bytes = 6,
    jit_optimization_level = 7,
    jit_input_ptx = 1,
    memhostregister_devicemap = 2,
    stream_non_blocking = 1,
    launch_param_buffer_pointer_as_int = 1,
    launch_param_buffer_size_as_int = 2,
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
    X(cuLinkCreate_v2, unsigned, int*, void**, CUlinkState_st**) \
    X(cuLinkAddData_v2, CUlinkState_st*, int, void*, size_t, const char*, unsigned, int*, void**) \
    X(cuLinkComplete, CUlinkState_st*, void**, size_t*) \
    X(cuLinkDestroy, CUlinkState_st*) \
    X(cuModuleLoadData, CUmod_st**, const void*) \
    X(cuModuleUnload, CUmod_st*) \
    X(cuModuleGetFunction, CUfunc_st**, CUmod_st*, const char*) \
    X(cuFuncSetAttribute, CUfunc_st*, int, int) \
    X(cuMemAlloc_v2, Pointer*, size_t) \
    X(cuMemFree_v2, Pointer) \
    X(cuMemHostRegister_v2, void*, size_t, unsigned) \
    X(cuMemHostUnregister, void*) \
    X(cuMemHostGetDevicePointer_v2, Pointer*, void*, unsigned) \
    X(cuMemcpyHtoDAsync_v2, Pointer, const void*, size_t, CUstream_st*) \
    X(cuMemcpyDtoHAsync_v2, void*, Pointer, size_t, CUstream_st*) \
    X(cuStreamCreate, CUstream_st**, unsigned) \
    X(cuStreamDestroy_v2, CUstream_st*) \
    X(cuStreamSynchronize, CUstream_st*) \
    X(cuLaunchKernel, CUfunc_st*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, CUstream_st*, void**, void**)

// Drivers before CUDA 12.4 lack these.
#define ASSAY_CUDA_NEWER_ENTRY_POINTS(X) \
    X(cuFuncGetParamInfo, CUfunc_st*, size_t, size_t*, size_t*)
// clang-format on

inline constexpr const char* driver_library = "libcuda.so.1";

struct Driver {
#define ASSAY_DECLARE(name, ...) Result (*name)(__VA_ARGS__) = nullptr;  // NOLINT(bugprone-macro-parentheses)
    ASSAY_CUDA_ENTRY_POINTS(ASSAY_DECLARE)
    ASSAY_CUDA_NEWER_ENTRY_POINTS(ASSAY_DECLARE)
#undef ASSAY_DECLARE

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
};

}  // namespace assay::cuda
