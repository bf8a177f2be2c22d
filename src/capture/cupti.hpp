#pragma once

// The little of CUPTI that a capture uses. A test holds it to cupti.h where that is present.

#include <cstddef>
#include <cstdint>
#include <string_view>

struct CUctx_st;
struct CUpti_Subscriber_st;

namespace assay::capture {

enum class Domain : int { driver = 1, resource = 3 };

// The names after CUPTI_DRIVER_TRACE_CBID_.
// clang-format off
#define ASSAY_CUPTI_CALLS(X) \
    X(cuModuleLoad, 18) \
    X(cuModuleLoadData, 19) \
    X(cuModuleLoadDataEx, 20) \
    X(cuModuleLoadFatBinary, 21) \
    X(cuModuleGetFunction, 23) \
    X(cuLaunchKernel, 307) \
    X(cuLinkComplete, 365) \
    X(cuLinkDestroy, 366) \
    X(cuLinkAddData_v2, 382) \
    X(cuLinkAddFile_v2, 383) \
    X(cuLaunchKernel_ptsz, 442) \
    X(cuLaunchCooperativeKernel, 477) \
    X(cuLaunchCooperativeKernel_ptsz, 478) \
    X(cuStreamEndCapture, 497) \
    X(cuStreamEndCapture_ptsz, 498) \
    X(cuGraphAddKernelNode, 502) \
    X(cuStreamBeginCapture_v2, 539) \
    X(cuStreamBeginCapture_v2_ptsz, 540) \
    X(cuLaunchKernelEx, 652) \
    X(cuLaunchKernelEx_ptsz, 653) \
    X(cuLibraryLoadData, 678) \
    X(cuLibraryLoadFromFile, 679) \
    X(cuLibraryGetModule, 682) \
    X(cuKernelGetFunction, 683) \
    X(cuGraphAddKernelNode_v2, 689) \
    X(cuGraphAddNode, 712) \
    X(cuStreamBeginCaptureToGraph, 720) \
    X(cuStreamBeginCaptureToGraph_ptsz, 721) \
    X(cuGraphAddNode_v2, 723)
// clang-format on

enum class Call : uint32_t {
#define ASSAY_ENUMERATE(name, number) name = (number),
    ASSAY_CUPTI_CALLS(ASSAY_ENUMERATE)
#undef ASSAY_ENUMERATE
};

inline constexpr uint32_t module_loaded = 6;
inline constexpr uint32_t module_unloading = 7;

/// CUpti_CallbackData
struct CallData {
    int is_exit;
    const char* function_name;
    const void* parameters;  ///< A structure of the call's arguments, in order.
    const int* result;
    const char* symbol;
};

/// CUpti_ModuleResourceData
struct ModuleData {
    uint32_t id;
    size_t size;
    const char* cubin;
};

/// CUpti_ResourceData
struct ResourceData {
    CUctx_st* context;
    void* stream;
    const ModuleData* module;
};

inline constexpr std::string_view cupti_advice =
    "capturing needs CUPTI: install CUDA's toolkit, conda-forge's cuda-cupti or pip's nvidia-cuda-cupti, and if it is "
    "not found, set ASSAY_CUPTI to the path of libcupti.so";

struct Cupti {
    using Callback = void (*)(void* user, Domain domain, uint32_t id, const void* data);

    int (*cuptiSubscribe)(CUpti_Subscriber_st**, Callback, void*) = nullptr;
    int (*cuptiEnableCallback)(uint32_t, CUpti_Subscriber_st*, Domain, uint32_t) = nullptr;
    int (*cuptiEnableAllDomains)(uint32_t, CUpti_Subscriber_st*) = nullptr;
    int (*cuptiGetResultString)(int, const char**) = nullptr;

    /// Takes the one that the process has loaded, if any. Throws an Error that says how to get it.
    static Cupti load();
};

}  // namespace assay::capture
