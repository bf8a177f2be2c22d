// Holds the declarations that stand in for the vendors' headers to those headers, where they are installed.

#include "backend/cuda/compiler.hpp"
#include "capture/cupti.hpp"
#include "capture/driver_calls.hpp"
#include "harness.hpp"
#include "lang/cuda/nvrtc.hpp"

#if __has_include(<nvrtc.h>)
#include <nvrtc.h>
#endif

#if __has_include(<cupti.h>)
#include <cupti.h>
#endif

#if __has_include(<cuda.h>)
#include <cuda.h>
#include "lang/cuda/release.hpp"

// Newer headers rename this call, and every driver still has it under its first name.
using ElapsedTime = decltype(cuEventElapsedTime);
#undef cuEventElapsedTime
extern "C" ElapsedTime cuEventElapsedTime;
#endif

namespace assay::test {
namespace {

TEST(DriverDeclarations, PtxVersionsAreThoseOfTheReleaseNotes) {
    for (const auto& [cuda_version, ptx_version] : std::map<int, std::string>{{11080, "7.8"},
                                                                              {12000, "8.0"},
                                                                              {12050, "8.5"},
                                                                              {12060, "8.5"},
                                                                              {12080, "8.7"},
                                                                              {12090, "8.8"},
                                                                              {13000, "9.0"}}) {
        EXPECT_EQ(cuda::newest_ptx_version(cuda_version), ptx_version);
    }
}

/// An enumeration of a vendor's header is an int in ours, and a structure is our copy of it.
template <typename Type>
struct Plain {
    using type = std::conditional_t<std::is_enum_v<Type>, int, Type>;
};
template <typename Type>
struct Plain<Type*> {
    using type = typename Plain<Type>::type*;
};
template <typename Result, typename... Arguments>
auto plain(Result (*)(Arguments...)) -> typename Plain<Result>::type (*)(typename Plain<Arguments>::type...);

#if __has_include(<cupti.h>) && CUDA_VERSION >= 12050
TEST(CuptiDeclarations, MatchTheVendorsHeader) {
    using namespace capture;
#define ASSAY_COMPARE_CALL(name, number) EXPECT_EQ(CUPTI_DRIVER_TRACE_CBID_##name, number);
    ASSAY_CUPTI_CALLS(ASSAY_COMPARE_CALL)
    EXPECT_EQ(static_cast<int>(Domain::driver), CUPTI_CB_DOMAIN_DRIVER_API);
    EXPECT_EQ(static_cast<int>(Domain::resource), CUPTI_CB_DOMAIN_RESOURCE);
    EXPECT_EQ(module_loaded, CUPTI_CBID_RESOURCE_MODULE_LOADED);
    EXPECT_EQ(module_unloading, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING);
    EXPECT_EQ(offsetof(CallData, result), offsetof(CUpti_CallbackData, functionReturnValue));
    EXPECT_EQ(offsetof(CallData, symbol), offsetof(CUpti_CallbackData, symbolName));
    EXPECT_EQ(offsetof(ResourceData, module), offsetof(CUpti_ResourceData, resourceDescriptor));
    EXPECT_EQ(offsetof(ModuleData, cubin), offsetof(CUpti_ModuleResourceData, pCubin));
}
#else
TEST(CuptiDeclarations, MatchTheVendorsHeader) {
    GTEST_SKIP() << "there is no cupti.h of CUDA 12.5 or later here";
}
#endif

#if __has_include(<nvrtc.h>)
TEST(NvrtcDeclarations, MatchTheVendorsHeader) {
#define ASSAY_COMPARE_NVRTC(name, ...) \
    EXPECT_TRUE((std::is_same_v<decltype(plain(&::name)), decltype(cuda::Nvrtc::name)>)) << #name;
    ASSAY_NVRTC_ENTRY_POINTS(ASSAY_COMPARE_NVRTC)
}
#else
TEST(NvrtcDeclarations, MatchTheVendorsHeader) {
    GTEST_SKIP() << "there is no nvrtc.h here";
}
#endif

#if __has_include(<cuda.h>) && CUDA_VERSION >= 12050
#define ASSAY_MIRROR(theirs, ours)                       \
    static_assert(sizeof(theirs) == sizeof(cuda::ours)); \
    template <>                                          \
    struct Plain<const theirs> {                         \
        using type = const cuda::ours;                   \
    }
ASSAY_MIRROR(CUDA_MEMCPY3D, CopyParameters);
ASSAY_MIRROR(CUDA_KERNEL_NODE_PARAMS_v2, KernelParameters);
ASSAY_MIRROR(CUDA_MEMSET_NODE_PARAMS, FillParameters);
ASSAY_MIRROR(CUDA_HOST_NODE_PARAMS, HostParameters);
ASSAY_MIRROR(CUlaunchConfig, LaunchConfig);
ASSAY_MIRROR(CUlaunchAttributeValue, LaunchAttributeValue);
ASSAY_MIRROR(CUmemAllocationProp, AllocationProperties);
ASSAY_MIRROR(CUmemAccessDesc, AccessDescription);
static_assert(sizeof(CUlaunchAttribute) == sizeof(cuda::LaunchAttribute));

TEST(DriverDeclarations, StructuresHaveTheVendorsLayout) {
    using namespace cuda;
    EXPECT_EQ(offsetof(CopyParameters, from.memory_type), offsetof(CUDA_MEMCPY3D, srcMemoryType));
    EXPECT_EQ(offsetof(CopyParameters, from.host), offsetof(CUDA_MEMCPY3D, srcHost));
    EXPECT_EQ(offsetof(CopyParameters, to.device), offsetof(CUDA_MEMCPY3D, dstDevice));
    EXPECT_EQ(offsetof(CopyParameters, to.pitch), offsetof(CUDA_MEMCPY3D, dstPitch));
    EXPECT_EQ(offsetof(CopyParameters, width_bytes), offsetof(CUDA_MEMCPY3D, WidthInBytes));
    EXPECT_EQ(offsetof(KernelParameters, shared_bytes), offsetof(CUDA_KERNEL_NODE_PARAMS_v2, sharedMemBytes));
    EXPECT_EQ(offsetof(KernelParameters, extra), offsetof(CUDA_KERNEL_NODE_PARAMS_v2, extra));
    EXPECT_EQ(offsetof(FillParameters, element_bytes), offsetof(CUDA_MEMSET_NODE_PARAMS, elementSize));
    EXPECT_EQ(offsetof(HostParameters, data), offsetof(CUDA_HOST_NODE_PARAMS, userData));
}

TEST(DriverDeclarations, MatchTheVendorsHeader) {
#define ASSAY_COMPARE(name, ...) \
    EXPECT_TRUE((std::is_same_v<decltype(plain(&::name)), decltype(cuda::Driver::name)>)) << #name;
    ASSAY_CUDA_ENTRY_POINTS(ASSAY_COMPARE)
    ASSAY_CUDA_GRAPH_ENTRY_POINTS(ASSAY_COMPARE)
    ASSAY_CUDA_REPLAY_ENTRY_POINTS(ASSAY_COMPARE)
#define ASSAY_COMPARE_CAPTURE(name, ...) \
    EXPECT_TRUE((std::is_same_v<decltype(plain(&::name)), decltype(capture::DriverCalls::name)>)) << #name;
    ASSAY_CUDA_CAPTURE_ENTRY_POINTS(ASSAY_COMPARE_CAPTURE)

    using namespace cuda;
    const std::pair<int, int> constants[] = {
        {invalid_value, CUDA_ERROR_INVALID_VALUE},
        {out_of_memory, CUDA_ERROR_OUT_OF_MEMORY},
        {invalid_ptx, CUDA_ERROR_INVALID_PTX},
        {not_found, CUDA_ERROR_NOT_FOUND},
        {illegal_address, CUDA_ERROR_ILLEGAL_ADDRESS},
        {launch_out_of_resources, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES},
        {launch_timeout, CUDA_ERROR_LAUNCH_TIMEOUT},
        {illegal_instruction, CUDA_ERROR_ILLEGAL_INSTRUCTION},
        {misaligned_address, CUDA_ERROR_MISALIGNED_ADDRESS},
        {invalid_address_space, CUDA_ERROR_INVALID_ADDRESS_SPACE},
        {launch_failed, CUDA_ERROR_LAUNCH_FAILED},
        {assertion, CUDA_ERROR_ASSERT},
        {cooperative_launch_too_large, CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE},
        {invalid_cluster_size, CUDA_ERROR_INVALID_CLUSTER_SIZE},
        {device_attribute_compute_capability_major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
        {device_attribute_compute_capability_minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
        {func_attribute_max_dynamic_shared_size_bytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES},
        {jit_error_log_buffer, CU_JIT_ERROR_LOG_BUFFER},
        {jit_error_log_buffer_size_bytes, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES},
        {jit_optimization_level, CU_JIT_OPTIMIZATION_LEVEL},
        {jit_input_ptx, CU_JIT_INPUT_PTX},
        {jit_input_fatbinary, CU_JIT_INPUT_FATBINARY},
        {graph_node_type_kernel, CU_GRAPH_NODE_TYPE_KERNEL},
        {stub_library, CUDA_ERROR_STUB_LIBRARY},
        {no_device, CUDA_ERROR_NO_DEVICE},
        {unsupported_ptx_version, CUDA_ERROR_UNSUPPORTED_PTX_VERSION},
        {memhostregister_devicemap, CU_MEMHOSTREGISTER_DEVICEMAP},
        {invalid_image, CUDA_ERROR_INVALID_IMAGE},
        {no_binary_for_gpu, CUDA_ERROR_NO_BINARY_FOR_GPU},
        {invalid_source, CUDA_ERROR_INVALID_SOURCE},
        {not_ready, CUDA_ERROR_NOT_READY},
        {host_memory_already_registered, CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED},
        {device_attribute_warp_size, CU_DEVICE_ATTRIBUTE_WARP_SIZE},
        {device_attribute_clock_rate, CU_DEVICE_ATTRIBUTE_CLOCK_RATE},
        {device_attribute_multiprocessor_count, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
        {device_attribute_integrated, CU_DEVICE_ATTRIBUTE_INTEGRATED},
        {device_attribute_max_shared_memory_per_block_optin, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN},
        {func_attribute_shared_size_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES},
        {memhostalloc_devicemap, CU_MEMHOSTALLOC_DEVICEMAP},
        {memorytype_host, CU_MEMORYTYPE_HOST},
        {memorytype_device, CU_MEMORYTYPE_DEVICE},
        {event_disable_timing, CU_EVENT_DISABLE_TIMING},
        {func_attribute_num_regs, CU_FUNC_ATTRIBUTE_NUM_REGS},
        {func_attribute_preferred_shared_memory_carveout, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT},
        {func_attribute_non_portable_cluster_size_allowed, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED},
        {launch_attribute_cooperative, CU_LAUNCH_ATTRIBUTE_COOPERATIVE},
        {launch_attribute_cluster_dimension, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION},
        {mem_allocation_type_pinned, CU_MEM_ALLOCATION_TYPE_PINNED},
        {mem_location_type_device, CU_MEM_LOCATION_TYPE_DEVICE},
        {mem_access_flags_prot_readwrite, CU_MEM_ACCESS_FLAGS_PROT_READWRITE},
        {pointer_attribute_memory_type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE},
        {pointer_attribute_device_ordinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL},
        {pointer_attribute_range_start_addr, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR},
        {pointer_attribute_range_size, CU_POINTER_ATTRIBUTE_RANGE_SIZE},
        {stream_non_blocking, CU_STREAM_NON_BLOCKING},
        {launch_param_buffer_pointer_as_int, CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT},
        {launch_param_buffer_size_as_int, CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT},
    };
    for (const auto& [ours, theirs] : constants) {
        EXPECT_EQ(ours, theirs);
    }
}
#else
TEST(DriverDeclarations, MatchTheVendorsHeader) {
    GTEST_SKIP() << "there is no cuda.h of CUDA 12.5 or later here";
}
#endif

}  // namespace
}  // namespace assay::test
