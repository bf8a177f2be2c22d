#pragma once

// The driver's entry points that only a capture needs. A test holds them to cuda.h where that is present.

#include "backend/cuda/driver.hpp"

struct CUkern_st;
struct CUlib_st;

namespace assay::capture {

// clang-format off
#define ASSAY_CUDA_CAPTURE_ENTRY_POINTS(X) \
    X(cuCtxGetDevice, int*) \
    X(cuFuncGetModule, CUmod_st**, CUfunc_st*) \
    X(cuFuncGetName, const char**, CUfunc_st*) \
    X(cuKernelGetName, const char**, CUkern_st*) \
    X(cuKernelGetFunction, CUfunc_st**, CUkern_st*) \
    X(cuKernelGetLibrary, CUlib_st**, CUkern_st*) \
    X(cuMemGetAddressRange_v2, cuda::Pointer*, size_t*, cuda::Pointer) \
    X(cuPointerGetAttributes, unsigned, int*, void**, cuda::Pointer)
// clang-format on

struct DriverCalls {
#define ASSAY_DECLARE(name, ...) cuda::Result (*name)(__VA_ARGS__) = nullptr;  // NOLINT(bugprone-macro-parentheses)
    ASSAY_CUDA_CAPTURE_ENTRY_POINTS(ASSAY_DECLARE)
#undef ASSAY_DECLARE

    /// Throws an Error for a driver that lacks one.
    static const DriverCalls& get();
};

}  // namespace assay::capture
