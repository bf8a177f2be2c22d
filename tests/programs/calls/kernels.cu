#include <cooperative_groups.h>

#include <cassert>
#include <string>

#include "calls.hpp"

__device__ int counter[2] = {7, 8};
__constant__ int factor = 3;

__global__ void use_variables() {
    counter[threadIdx.x] *= factor;
}

__global__ void __launch_bounds__(128) bounded(int* values, int index) {
    __shared__ int near[1000];
    volatile int own[50];
    own[index] = near[index] = threadIdx.x;
    __syncthreads();
    values[0] = own[index / 2 * 2] + near[0] * factor;
}

__global__ void rank_in_cluster(int* values) {
    values[blockIdx.x] = cooperative_groups::this_cluster().block_rank();
}

__global__ void __cluster_dims__(2) in_pairs() {}

__global__ void count_together(int* values) {
    atomicAdd(values, 1);
    cooperative_groups::this_grid().sync();
    values[1 + blockIdx.x] = values[0];
}

__global__ void print(int number) {
    printf("kernel %d\n", number);
}

__global__ void insist(int number) {
    assert(number == 0);
}

__global__ void allocate(int* values) {
    values[0] = malloc(20 << 20) != nullptr;
}

template <typename Kernel>
static void show_kernel(Kernel kernel) {
    cudaFuncAttributes found;
    DO(cudaFuncGetAttributes(&found, kernel));
    std::printf("%zu %zu %zu", found.sharedSizeBytes, found.constSizeBytes, found.localSizeBytes);
    for (const int* field = &found.maxThreadsPerBlock; field < found.reserved; ++field) {
        std::printf(" %d", *field);
    }
    for (const auto [threads, shared] :
         {std::pair(32, 0), {100, 0}, {256, 40000}, {1024, 0}, {64, 100000}, {2048, 0}, {0, 0}}) {
        int groups = -7;
        const int status = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&groups, kernel, threads, shared);
        std::printf(", %d:%d", status, status == 0 ? groups : 0);
    }
    CUfunction function = nullptr;
    int grid = 0, threads = 0;
    size_t shared = 0;
    DO(cudaGetFuncBySymbol(&function, reinterpret_cast<const void*>(kernel)));
    DO(cuOccupancyMaxPotentialBlockSize(&grid, &threads, function, nullptr, 0, 0));
    DO(cuOccupancyAvailableDynamicSMemPerBlock(&shared, function, 8, 128));
    std::printf("; %d x %d, %zu\n", grid, threads, shared);
}

template <typename... Parameters, typename... Values>
static int launch(void (*kernel)(Parameters...), dim3 grid, dim3 group, size_t shared, unsigned cluster,
                  Values... values) {
    cudaLaunchAttribute attribute{.id = cudaLaunchAttributeClusterDimension};
    attribute.val.clusterDim = {cluster, 1, 1};
    const cudaLaunchConfig_t config{grid, group, shared, nullptr, &attribute, cluster == 0 ? 0U : 1U};
    return cudaLaunchKernelEx(&config, kernel, values...);
}

PART(function_attributes) {
    show_kernel(add_to);
    show_kernel(bounded);
    show_kernel(in_pairs);
    SHOW(cudaFuncSetAttribute(bounded, cudaFuncAttributeMaxDynamicSharedMemorySize, 227 << 10));
    SHOW(cudaFuncSetAttribute(bounded, cudaFuncAttributeMaxDynamicSharedMemorySize, 200 << 10));
    show_kernel(bounded);
    SHOW(cudaFuncSetAttribute(bounded, cudaFuncAttributePreferredSharedMemoryCarveout, 101));
    SHOW(cudaFuncSetAttribute(bounded, cudaFuncAttributePreferredSharedMemoryCarveout, 10));
    show_kernel(bounded);
    SHOW(cudaFuncSetAttribute(in_pairs, cudaFuncAttributeRequiredClusterWidth, 4));
    cudaFuncAttributes found;
    SHOW(cudaFuncGetAttributes(&found, reinterpret_cast<const void*>(&zeros)));
    const char* name = nullptr;
    size_t offset = 0, size = 0;
    DO(cudaFuncGetName(&name, reinterpret_cast<const void*>(bounded)));
    DO(cudaFuncGetParamInfo(reinterpret_cast<const void*>(bounded), 1, &offset, &size));
    std::printf("%s %zu %zu\n", name, offset, size);
    SHOW(cudaFuncGetParamInfo(reinterpret_cast<const void*>(bounded), 2, &offset, &size));
}

PART(launches) {
    int* values = zeros(2048);
    add_to<<<1, 1025>>>(values, 1);
    SHOW(cudaPeekAtLastError());
    SHOW(cudaDeviceSynchronize());
    SHOW(cudaGetLastError());
    SHOW(cudaGetLastError());
    add_to<<<0, 1>>>(values, 1);
    SHOW(cudaGetLastError());
    SHOW(launch(add_to, {1, 65536}, 1, 0, 0, values, 1));
    SHOW(launch(add_to, 1, {1, 1, 65}, 0, 0, values, 1));
    SHOW(launch(add_to, 1, 1, 49153, 0, values, 1));
    SHOW(launch(bounded, 1, 256, 0, 0, values, 0));
    SHOW(launch(in_pairs, 3, 1, 0, 0));
    SHOW(launch(in_pairs, 4, 1, 0, 4));
    SHOW(launch(rank_in_cluster, 16, 1, 0, 16, values));
    DO(cudaFuncSetAttribute(rank_in_cluster, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
    SHOW(launch(rank_in_cluster, 16, 1, 0, 16, values));
    DO(cudaFuncSetAttribute(rank_in_cluster, cudaFuncAttributeRequiredClusterWidth, 3));
    DO(cudaFuncSetAttribute(rank_in_cluster, cudaFuncAttributeRequiredClusterHeight, 1));
    DO(cudaFuncSetAttribute(rank_in_cluster, cudaFuncAttributeRequiredClusterDepth, 1));
    SHOW(launch(rank_in_cluster, 6, 1, 0, 0, values));
    show_words(values, 16);
    void* arguments[] = {&values};
    SHOW(cudaLaunchCooperativeKernel(count_together, 3, 32, arguments));
    show_words(values, 4);
    SHOW(cudaLaunchCooperativeKernel(count_together, 265, 1024, arguments));
    SHOW(cudaLaunchKernel(reinterpret_cast<const void*>(&zeros), 1, 1, arguments));
}

PART(variables) {
    const int five = 5;
    void* place = nullptr;
    size_t size = 0;
    use_variables<<<1, 2>>>();
    DO(cudaMemcpyToSymbol(factor, &five, 4));
    use_variables<<<1, 1>>>();
    DO(cudaGetSymbolAddress(&place, counter));
    DO(cudaGetSymbolSize(&size, counter));
    show_words(place, size / 4);
    SHOW(cudaMemcpyToSymbol(counter, &five, 4, 8));
    SHOW(cudaMemcpyToSymbol(five, &five, 4));
    SHOW(cudaMemcpyToSymbol(counter, &five, 4, 0, cudaMemcpyDeviceToHost));
    SHOW(cudaFree(place));
    DO(cudaDeviceReset());
    int second = 0;
    DO(cudaMemcpyFromSymbol(&second, counter, 4, 4));
    SHOW(second);
}

PART(printing_and_the_heap) {
    DO(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 32 << 20));
    int* values = zeros(1);
    allocate<<<1, 1>>>(values);
    show_words(values, 1);
    print<<<1, 1>>>(1);
    std::puts("launched");
    SHOW(cudaDeviceSynchronize());
    print<<<1, 1>>>(2);
    std::puts("at the end");
}

static void show_what_sticks() {
    int number = 0;
    void* pointer = nullptr;
    cudaStream_t stream = nullptr;
    CUcontext context = nullptr;
    SHOW(cudaDeviceSynchronize());
    SHOW(cudaGetLastError());
    SHOW(cudaGetLastError());
    SHOW(cudaMalloc(&pointer, 4));
    SHOW(cudaStreamCreate(&stream));
    SHOW(cudaStreamQuery(nullptr));
    SHOW(cudaGetDevice(&number));
    SHOW(cudaSetDevice(0));
    SHOW(cudaDeviceGetAttribute(&number, cudaDevAttrWarpSize, 0));
    SHOW(cuCtxGetCurrent(&context));
    SHOW(cuCtxSynchronize());
    SHOW(cudaDeviceReset());
}

PART(fault_of_an_address) {
    add_to<<<1, 1>>>(nullptr, 1);
    show_what_sticks();
}

PART(fault_of_an_assertion) {
    insist<<<1, 1>>>(1);
    show_what_sticks();
}

static const std::string head = ".version 8.0\n.target sm_80\n.address_size 64\n";
static const std::string storing = head + R"(.visible .global .u32 given = 9;
.visible .entry put(.param .u32 amount, .param .u64 to) {
    .reg .b32 a, b; .reg .b64 p;
    ld.param.u32 a, [amount]; ld.param.u64 p, [to]; ld.global.u32 b, [given]; add.u32 a, a, b; st.u32 [p], a;
})";

PART(modules) {
    int* values = zeros(3);
    int amount = 1, found = 0;
    void* arguments[] = {&amount, &values};
    CUmodule module = nullptr;
    CUfunction function = nullptr;
    CUdeviceptr place = 0;
    SHOW(cuModuleLoad(&module, "no such file"));
    SHOW(cuModuleLoadData(&module, "not code"));
    SHOW(cuModuleLoadData(&module, (head + "nonsense;").c_str()));
    SHOW(cuModuleLoadData(&module, ".version 9.9\n.target sm_90\n.address_size 64\n"));
    char log[200] = "";
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, CU_JIT_MAX_REGISTERS};
    void* settings[] = {log, reinterpret_cast<void*>(sizeof log), reinterpret_cast<void*>(32)};
    SHOW(cuModuleLoadDataEx(&module, (head + "nonsense;").c_str(), 3, options, settings));
    SHOW(std::strstr(log, "line 4") != nullptr);
    DO(cuModuleLoadData(&module, storing.c_str()));
    SHOW(cuModuleGetFunction(&function, module, "other"));
    SHOW(cuModuleGetGlobal(&place, nullptr, module, "other"));
    DO(cuModuleGetFunction(&function, module, "put"));
    DO(cuModuleGetGlobal(&place, nullptr, module, "given"));
    for (const auto attribute :
         {CU_FUNC_ATTRIBUTE_PTX_VERSION, CU_FUNC_ATTRIBUTE_BINARY_VERSION, CU_FUNC_ATTRIBUTE_NUM_REGS}) {
        DO(cuFuncGetAttribute(&found, attribute, function));
        SHOW(found);
    }
    SHOW(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_NUM_REGS, 8));
    DO(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
    struct {
        int amount;
        int* to;
    } packed{2, values + 1};
    size_t size = sizeof packed;
    void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
    DO(cuMemsetD32(place, 0x20, 1));
    DO(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra));
    SHOW(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, extra));
    SHOW(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
    SHOW(cuLaunchKernel(function, 1, 1, 1, 2000, 1, 1, 0, nullptr, arguments, nullptr));
    SHOW(cuLaunchKernel(nullptr, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
    show_words(values, 3);
    DO(cuModuleUnload(module));

    CUlibrary library = nullptr;
    CUkernel kernel = nullptr;
    unsigned count = 0;
    DO(cuLibraryLoadData(&library, storing.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
    DO(cuLibraryGetKernelCount(&count, library));
    DO(cuLibraryEnumerateKernels(&kernel, count, library));
    amount = 3;
    DO(cudaLaunchKernel(kernel, 1, 1, arguments));
    show_words(values, count);
    SHOW(cuLibraryGetKernel(&kernel, library, "other"));
    DO(cuLibraryUnload(library));
}

PART(linking) {
    int* values = zeros(1);
    std::string caller = head + R"(.extern .func (.param .u32 r) answer();
        .visible .entry k(.param .u64 to) {
        .reg .b32 a; .reg .b64 p; .param .u32 r; call (r), answer; ld.param.u32 a, [r]; ld.param.u64 p, [to]; st.u32 [p], a; })";
    std::string callee = head + ".visible .func (.param .u32 r) answer() { st.param.u32 [r], 42; ret; }";
    for (const bool is_whole : {false, true}) {
        CUlinkState link = nullptr;
        void* cubin = nullptr;
        size_t size = 0;
        DO(cuLinkCreate(0, nullptr, nullptr, &link));
        DO(cuLinkAddData(link, CU_JIT_INPUT_PTX, caller.data(), caller.size() + 1, "caller", 0, nullptr, nullptr));
        if (is_whole) {
            DO(cuLinkAddData(link, CU_JIT_INPUT_PTX, callee.data(), callee.size() + 1, nullptr, 0, nullptr, nullptr));
        }
        SHOW(cuLinkComplete(link, &cubin, &size));
        if (is_whole) {
            CUmodule module = nullptr;
            CUfunction function = nullptr;
            void* arguments[] = {&values};
            DO(cuModuleLoadData(&module, cubin));
            DO(cuModuleGetFunction(&function, module, "k"));
            DO(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
        }
        DO(cuLinkDestroy(link));
    }
    show_words(values, 1);
}

PART(tensor_maps) {
    int* values = zeros(1024);
    CUtensorMap map;
    const cuuint64_t sizes[] = {32, 32}, strides[] = {128};
    cuuint32_t box[] = {8, 4};
    const cuuint32_t steps[] = {1, 1};
    const auto encode = [&] {
        return cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, values, sizes, strides, box, steps,
                                      CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_32B,
                                      CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    };
    DO(encode());
    SHOW(cuTensorMapReplaceAddress(&map, values + 1));
    DO(cuTensorMapReplaceAddress(&map, values + 4));
    map.opaque[0] -= address_of(values);
    show_words(&map, 16);
    box[0] = 257;
    SHOW(encode());
}
