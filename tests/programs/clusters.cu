// Kernels whose groups work together, or that call the driver, for `capture` to take and the model to replay. Each
// gives the same bytes in every run.

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <cstdio>
#include <cuda/atomic>
#include <cuda/ptx>
#include <random>
#include <vector>

namespace cg = cooperative_groups;
namespace ptx = cuda::ptx;

constexpr int threads = 128;
constexpr int words = 1 << 16;

struct Data {
    const uint32_t* in;
    uint32_t* out;
};

__device__ unsigned row() {
    return cg::this_grid().thread_rank();
}

template <typename T>
__device__ T* in_next_group(T* own) {
    const cg::cluster_group cluster = cg::this_cluster();
    return cluster.map_shared_rank(own, (cluster.block_rank() + 1) % cluster.num_blocks());
}

/// Makes a barrier that all groups of the cluster may use.
__device__ void open_barrier(uint64_t* barrier, unsigned arrivals) {
    if (threadIdx.x == 0) {
        ptx::mbarrier_init(barrier, arrivals);
    }
    ptx::fence_mbarrier_init(ptx::sem_release, ptx::scope_cluster);
    ptx::fence_proxy_async();
    cg::this_cluster().sync();
}

__device__ void await_bytes(uint64_t* barrier, unsigned bytes) {
    if (threadIdx.x == 0) {
        ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cluster, ptx::space_shared, barrier, bytes);
    }
    while (!ptx::mbarrier_try_wait_parity(ptx::sem_acquire, ptx::scope_cluster, barrier, 0)) {
    }
}

// ---- Clusters

__global__ void cluster_places(Data d) {
    __shared__ uint32_t cell;
    const cg::cluster_group cluster = cg::this_cluster();
    const auto packed = [](dim3 place) { return place.x | place.y << 8 | place.z << 16; };
    const uint32_t values[] = {packed(cluster.block_index()),
                               packed(cluster.dim_blocks()),
                               packed(cg::this_grid().cluster_index()),
                               packed(cg::this_grid().dim_clusters()),
                               cluster.block_rank() | cluster.num_blocks() << 8 | __clusterDimIsSpecified() << 16,
                               static_cast<uint32_t>(__cvta_generic_to_shared(&cell)),
                               static_cast<uint32_t>(__cvta_generic_to_shared(in_next_group(&cell))),
                               cluster.query_shared_rank(in_next_group(&cell)) | __isShared(in_next_group(&cell)) << 8 |
                                   __isClusterShared(in_next_group(&cell)) << 9};
    memcpy(d.out + cg::this_grid().block_rank() * 8, values, sizeof values);
}

__global__ void __cluster_dims__(4) pass_around(Data d) {
    __shared__ uint32_t held[threads];
    uint32_t value = d.in[row()];
    for (int round = 0; round < 5; ++round) {
        held[threadIdx.x] = value;
        cg::this_cluster().sync();
        const uint32_t taken = in_next_group(held)[(threadIdx.x + round) % threads];
        auto token = cg::this_cluster().barrier_arrive();
        value = value * 31 + taken;
        cg::this_cluster().barrier_wait(std::move(token));
    }
    d.out[row()] = value;
}

__global__ void distributed_histogram(Data d) {
    extern __shared__ int bins[];
    const cg::cluster_group cluster = cg::this_cluster();
    bins[threadIdx.x] = 0;
    cluster.sync();
    for (unsigned index = row(); index < words; index += gridDim.x * threads) {
        const unsigned bin = d.in[index] % (threads * cluster.num_blocks());
        atomicAdd(cluster.map_shared_rank(bins, bin / threads) + bin % threads, 1);
    }
    cluster.sync();
    atomicAdd(d.out + cluster.thread_rank(), bins[threadIdx.x]);
}

/// Half of the threads update their own group's cell, and half the next one's.
template <typename T, typename Update>
__device__ void update_remotely(Data d, int number, Update update) {
    __shared__ T cells[threads];
    const T* const values = reinterpret_cast<const T*>(d.in);
    T* const results = reinterpret_cast<T*>(d.out + number * 4096);
    cells[threadIdx.x] = values[row()];
    cg::this_cluster().sync();
    results[2 * row()] =
        update((threadIdx.x % 2 == 0 ? cells : in_next_group(cells)) + threadIdx.x, values[row() + 512]);
    cg::this_cluster().sync();
    results[2 * row() + 1] = cells[threadIdx.x];
}

__global__ void remote_atomics(Data d) {
    using Long = unsigned long long;
    const auto add = [](auto* cell, auto value) { return atomicAdd(cell, value); };
    update_remotely<float>(d, 0, add);
    update_remotely<double>(d, 1, add);
    update_remotely<__half2>(d, 2, add);
    update_remotely<__nv_bfloat162>(d, 3, add);
    update_remotely<__half>(d, 4, add);
    update_remotely<Long>(d, 5, add);
    update_remotely<long long>(d, 6, [](auto* cell, auto value) { return atomicMin(cell, value); });
    update_remotely<Long>(d, 7, [](auto* cell, auto value) { return atomicXor(cell, value); });
    update_remotely<Long>(d, 8, [](auto* cell, auto value) { return atomicExch(cell, value); });
    update_remotely<unsigned>(d, 9, [](auto* cell, auto value) { return atomicInc(cell, value); });
    update_remotely<Long>(d, 10, [](auto* cell, auto value) { return atomicCAS(cell, *cell, value); });
    update_remotely<uint4>(d, 11, [](auto* cell, auto value) { return atomicExch(cell, value); });
}

__global__ void asynchronous_stores(Data d) {
    __shared__ alignas(16) uint32_t inbox[4 * threads];
    __shared__ uint32_t sums[4];
    __shared__ uint64_t barrier;
    sums[threadIdx.x % 4] = 7;
    open_barrier(&barrier, 1);
    const uint32_t message[] = {d.in[row()], row(), 2, 3};
    ptx::st_async(in_next_group(inbox) + 4 * threadIdx.x, message, in_next_group(&barrier));
    ptx::red_async(ptx::op_add, in_next_group(sums), message[0], in_next_group(&barrier));
    ptx::red_async(ptx::op_max, in_next_group(sums) + 1, message[0], in_next_group(&barrier));
    await_bytes(&barrier, threads * (sizeof message + 8));
    d.out[row()] = inbox[3 * threadIdx.x] + sums[threadIdx.x % 4];
    cg::this_cluster().sync();
}

__global__ void copies_between_groups(Data d) {
    __shared__ alignas(16) uint32_t own[threads], copied[threads], summed[threads], common[threads];
    __shared__ uint64_t barrier;
    own[threadIdx.x] = summed[threadIdx.x] = d.in[row()];
    open_barrier(&barrier, 2);
    if (threadIdx.x == 0) {
        uint64_t* const next_barrier = in_next_group(&barrier);
        ptx::cp_async_bulk(ptx::space_cluster, ptx::space_shared, in_next_group(copied), own, sizeof own, next_barrier);
        ptx::cp_reduce_async_bulk(ptx::space_cluster, ptx::space_shared, ptx::op_add, in_next_group(summed), own,
                                  sizeof own, next_barrier);
        ptx::mbarrier_arrive(ptx::sem_release, ptx::scope_cluster, ptx::space_cluster, next_barrier);
    }
    if (cg::this_cluster().thread_rank() == threads) {
        const uint16_t everyone = (1 << cg::this_cluster().num_blocks()) - 1;
        ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, common, d.in + 4 * blockIdx.x, sizeof common,
                           &barrier, everyone);
    }
    await_bytes(&barrier, 3 * sizeof own);
    d.out[row()] = copied[threadIdx.x] * 3 + summed[threadIdx.x] * 5 + common[threadIdx.x];
    cg::this_cluster().sync();
}

/// Each group loads one row of the tile for all.
__global__ void multicast_tile(const __grid_constant__ CUtensorMap map, Data d) {
    __shared__ alignas(1024) uint32_t tile[4][32];
    __shared__ uint64_t barrier;
    open_barrier(&barrier, 1);
    if (threadIdx.x == 0) {
        const int corner[] = {-4, static_cast<int>(blockIdx.x)};
        const uint16_t everyone = 0b1111;
        ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, tile[cg::this_cluster().block_rank()], &map,
                                  corner, &barrier, everyone);
    }
    await_bytes(&barrier, sizeof tile);
    d.out[row()] = tile[threadIdx.x / 32][threadIdx.x % 32];
    cg::this_cluster().sync();
}

// ---- Whole grids

__global__ void smooth_in_steps(Data d) {
    const cg::grid_group grid = cg::this_grid();
    d.out[row()] = d.in[row()];
    for (int step = 0; step < 4; ++step) {
        grid.sync();
        const uint32_t mean = d.out[(row() + 1000) % grid.size()] / 2 + d.out[row()] / 2;
        grid.sync();
        d.out[row()] = mean;
    }
}

/// Each group waits for the one after it, so all must run at once.
__global__ void relay_backwards(Data d) {
    using Flag = cuda::atomic_ref<uint32_t, cuda::thread_scope_device>;
    if (threadIdx.x == 0) {
        Flag next(d.out[blockIdx.x + 1]);
        if (blockIdx.x + 1 != gridDim.x) {
            next.wait(0);
        }
        Flag(d.out[blockIdx.x]).store(next.load() * 3 | 1);
    }
}

__global__ void large_tiles(Data d) {
    const auto tile = cg::tiled_partition<64>(cg::this_thread_block());
    d.out[row()] = cg::reduce(tile, d.in[row()], cg::plus<uint32_t>());
}

__global__ void dependent(Data d) {
    const uint32_t early = d.in[row()];
    cudaGridDependencySynchronize();
    cudaTriggerProgrammaticLaunchCompletion();
    d.out[row()] += early;
}

// ---- The driver's functions

__global__ void linked_lists(Data d) {
    struct Node {
        uint32_t value;
        Node* next;
    };
    Node* first = nullptr;
    for (unsigned index = 0; index <= row() % 5; ++index) {
        first = new Node{d.in[row() + index], first};
    }
    while (first != nullptr) {
        const Node node = *first;
        d.out[row()] = d.out[row()] * 7 + node.value + reinterpret_cast<uintptr_t>(first) % 16;
        delete first;
        first = node.next;
    }
    d.out[row()] += malloc(size_t{1} << 30) == nullptr;
}

__global__ void prints(Data d) {
    if (row() == 200) {
        d.out[0] = printf("%s %5d %#x %.3f %c\n", "thread", row(), d.in[0], 2.5F, 'x');
    }
}

template <typename... Parameters, typename... Values>
void launch(void (*kernel)(Parameters...), dim3 grid, cudaLaunchAttribute attribute, Values... values) {
    const cudaLaunchConfig_t config{grid, dim3(threads), threads * sizeof(int), nullptr, &attribute, 1};
    cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
    if (const cudaError_t error = cudaLaunchKernelEx(&config, kernel, values...)) {
        std::printf("a launch failed: %s\n", cudaGetErrorName(error));
    }
}

cudaLaunchAttribute clusters_of(unsigned x, unsigned y = 1, unsigned z = 1) {
    cudaLaunchAttribute attribute{cudaLaunchAttributeClusterDimension};
    attribute.val.clusterDim = {x, y, z};
    return attribute;
}

cudaLaunchAttribute switched_on(cudaLaunchAttributeID name) {
    cudaLaunchAttribute attribute{name};
    attribute.val.cooperative = 1;
    return attribute;
}

CUtensorMap map_of_rows(const uint32_t* rows) {
    const cuuint64_t sizes[] = {20, 7};
    const cuuint64_t strides[] = {96};
    const cuuint32_t box[] = {32, 1};
    const cuuint32_t steps[] = {1, 1};
    CUtensorMap map;
    cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_UINT32, 2, const_cast<uint32_t*>(rows), sizes, strides, box,
                           steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                           CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    return map;
}

int main() {
    // A third of the words have an exponent of all ones or all zeros, in each format.
    std::mt19937 random(1);
    std::vector<uint32_t> values(words);
    for (uint32_t& value : values) {
        constexpr uint32_t exponents = 0x7ff07f80;
        const uint32_t choices[] = {exponents, 0, static_cast<uint32_t>(random()) & exponents};
        value = (random() & ~exponents) | choices[std::min<uint32_t>(random() % 6, 2)];
    }
    uint32_t* in = nullptr;
    cudaMalloc(&in, words * sizeof(uint32_t));
    cudaMemcpy(in, values.data(), words * sizeof(uint32_t), cudaMemcpyHostToDevice);
    Data d{in};
    cudaMalloc(&d.out, words * sizeof(uint32_t));
    const auto fresh = [&] {
        cudaMemset(d.out, 0, words * sizeof(uint32_t));
        return d;
    };
    const cudaLaunchAttribute plain{cudaLaunchAttributeIgnore};
    for (const cudaLaunchAttribute grouping : {plain, clusters_of(1), clusters_of(2, 3), clusters_of(7, 1, 2)}) {
        launch(cluster_places, dim3(14, 6, 4), grouping, fresh());
    }
    launch(pass_around, 12, plain, fresh());
    launch(distributed_histogram, 32, clusters_of(16), fresh());
    launch(remote_atomics, 4, clusters_of(2), fresh());
    launch(asynchronous_stores, 6, clusters_of(3), fresh());
    launch(copies_between_groups, 8, clusters_of(4), fresh());
    launch(multicast_tile, 8, clusters_of(4), map_of_rows(in), fresh());
    launch(smooth_in_steps, 300, switched_on(cudaLaunchAttributeCooperative), fresh());
    launch(relay_backwards, 500, switched_on(cudaLaunchAttributeCooperative), fresh());
    launch(large_tiles, 3, plain, fresh());
    launch(dependent, 3, switched_on(cudaLaunchAttributeProgrammaticStreamSerialization), d);
    launch(linked_lists, 3, plain, fresh());
    launch(prints, 3, plain, fresh());
    return cudaDeviceSynchronize();
}
