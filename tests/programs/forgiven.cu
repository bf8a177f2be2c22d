// Asks the chip whether it forgives what the checks for hazards let pass. Every kernel ends by itself; build for
// sm_90a. Does it keep a group's shared memory until its bulk copies are done, if the group leaves without a wait? It
// prints the words that were spoilt. In each control the group itself takes the memory over, as the next would.

#include <cstdint>
#include <cstdio>

constexpr int words = 32 * 1024;  // So much that a processor holds one group.
constexpr int bytes = words * sizeof(int);
constexpr int groups = 1024;

extern __shared__ __align__(128) int tile[];

__device__ uint32_t in_shared(const void* pointer) {
    return __cvta_generic_to_shared(pointer);
}

__device__ void fill_tile(int value) {
    for (int index = threadIdx.x; index < words; index += blockDim.x) {
        tile[words - 1 - index] = value;
    }
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();
}

__global__ void store_and_leave(int* out, bool is_control) {
    fill_tile(blockIdx.x);
    if (threadIdx.x == 0) {
        asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;" ::"l"(out + blockIdx.x * words),
                     "r"(in_shared(tile)), "n"(bytes)
                     : "memory");
    }
    if (is_control) {
        __syncthreads();
        fill_tile(-1);
    }
}

__global__ void load_and_leave(const int* in, int* spoilt, bool is_control) {
    __shared__ uint64_t barrier;
    const bool loads = is_control || blockIdx.x % 2 == 0;
    if (loads && threadIdx.x == 0) {
        asm volatile(
            "mbarrier.init.shared.b64 [%3], 1; fence.proxy.async; mbarrier.arrive.expect_tx.shared.b64 _, [%3], %2;"
            "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
                in_shared(tile)),
            "l"(in + blockIdx.x * words), "n"(bytes), "r"(in_shared(&barrier))
            : "memory");
    }
    if (is_control || !loads) {
        fill_tile(-1);
        __nanosleep(500'000);
        for (int index = threadIdx.x; index < words; index += blockDim.x) {
            atomicAdd(spoilt, static_cast<volatile int*>(tile)[index] != -1);
        }
    }
}

/// Is an mbarrier's phase still seen once it is invalidated?
__global__ void test_after_invalidation(int* phases_seen) {
    __shared__ uint64_t barrier;
    asm volatile(
        "mbarrier.init.shared.b64 [%0], 1; mbarrier.arrive.shared.b64 _, [%0]; mbarrier.inval.shared.b64 [%0];" ::"r"(
            in_shared(&barrier))
        : "memory");
    __nanosleep(blockIdx.x);
    int has_passed = 0;
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.b32 %0, 1, 0, p; }"
                 : "=r"(has_passed)
                 : "r"(in_shared(&barrier))
                 : "memory");
    atomicAdd(phases_seen, has_passed);
}

int main() {
    int* slow = nullptr;  // The host's memory keeps a copy under way for long.
    int* spoilt = nullptr;
    cudaMallocHost(&slow, size_t{groups} * bytes);
    cudaMalloc(&spoilt, sizeof(int));
    cudaFuncSetAttribute(store_and_leave, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
    cudaFuncSetAttribute(load_and_leave, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
    for (const bool is_control : {true, false}) {
        store_and_leave<<<groups, 1024, bytes>>>(slow, is_control);
        const cudaError_t status = cudaDeviceSynchronize();
        int wrong = 0;
        for (int index = 0; index < groups * words; ++index) {
            wrong += slow[index] != index / words;
            slow[index] = -2;
        }
        std::printf("store%s: %d, %s\n", is_control ? ", control" : "", wrong, cudaGetErrorName(status));
    }
    for (const bool is_control : {true, false}) {
        int wrong = 0;
        cudaMemset(spoilt, 0, sizeof(int));
        load_and_leave<<<groups, 1024, bytes>>>(slow, spoilt, is_control);
        const cudaError_t status = cudaMemcpy(&wrong, spoilt, sizeof(int), cudaMemcpyDefault);
        std::printf("load%s: %d, %s\n", is_control ? ", control" : "", wrong, cudaGetErrorName(status));
    }
    int phases_seen = 0;
    cudaMemset(spoilt, 0, sizeof(int));
    test_after_invalidation<<<groups, 1>>>(spoilt);
    const cudaError_t status = cudaMemcpy(&phases_seen, spoilt, sizeof(int), cudaMemcpyDefault);
    std::printf("tests after invalidation: %d of %d pass, %s\n", phases_seen, groups, cudaGetErrorName(status));
}
