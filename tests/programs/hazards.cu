// Faults that mostly pass on a GPU, each with its mended twin; and idioms that look like faults, and are none.
//     hazards faulty|mended [NAME]
// Every kernel ends by itself. Build it for sm_90a, with -lcuda.

#include <cooperative_groups.h>
#include <cuda.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <cstdio>
#include <functional>
#include <string>
#include <vector>

namespace cg = cooperative_groups;

namespace {

constexpr int words = 4096;

__device__ uint32_t in_shared(const void* pointer) {
    return __cvta_generic_to_shared(pointer);
}

__device__ void copy_word(int* to, const int* from) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4; cp.async.commit_group;" ::"r"(in_shared(to)), "l"(from)
                 : "memory");
}

__device__ void fence_proxy() {
    asm volatile("fence.proxy.async;" ::: "memory");
}

__device__ void expect_bytes(uint64_t* barrier, int bytes) {
    asm volatile(
        "mbarrier.init.shared.b64 [%0], 1; fence.proxy.async; mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(
            in_shared(barrier)),
        "r"(bytes)
        : "memory");
}

__device__ void await_first_phase(uint64_t* barrier) {
    asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra again; }" ::"r"(
                     in_shared(barrier))
                 : "memory");
}

__device__ void await_bulk_stores() {
    asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
}

__device__ void store_sevens(const CUtensorMap* map, int (&tile)[32]) {
    for (int& word : tile) {
        word = 7;
    }
    fence_proxy();
    asm volatile("cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%0, {0}], [%1];" ::"l"(map),
                 "r"(in_shared(tile))
                 : "memory");
}

/// Of 64 x 16 by 16 x 8, both from the tile.
struct Product {
    static constexpr int tile_words = 512;

    float sums[4] = {};

    __device__ void start(const int* tile) {
        constexpr uint64_t strides = uint64_t{16} << 32 | uint64_t{8} << 16;
        const uint64_t descriptor = strides | in_shared(tile) / 16;
        asm volatile(
            "wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %4, 1, "
            "1, 1, 0, 0; wgmma.commit_group.sync.aligned;"
            : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
            : "l"(descriptor)
            : "memory");
    }

    __device__ void wait() {
        asm volatile("wgmma.wait_group.sync.aligned 0;"
                     : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])::"memory");
    }
};

__device__ void fill_tile(int* tile, const int* from) {
    for (int index = threadIdx.x; index < Product::tile_words; index += blockDim.x) {
        tile[index] = from[index];
    }
}

}  // namespace

// ---- Races

/// As in llama.cpp's pull request 26385.
__global__ void shared_reused(int* in, int* out, bool is_mended) {
    __shared__ int partial[4];
    int value = in[threadIdx.x];
    for (int round = 0; round < 2; ++round) {
        value = __reduce_add_sync(~0U, value);
        if (threadIdx.x % 32 == 0) {
            partial[threadIdx.x / 32] = value;
        }
        __syncthreads();
        value += partial[0] + partial[1] + partial[2] + partial[3];
        if (is_mended) {
            __syncthreads();
        }
    }
    out[threadIdx.x] = value;
}

/// As in llama.cpp's pull request 13469.
__global__ void barrier_in_some_warps(int* in, int* out, bool is_mended) {
    __shared__ int tile[128];
    if (is_mended || threadIdx.x < 64) {
        __syncthreads();
    }
    tile[threadIdx.x] = in[threadIdx.x];
    __syncthreads();
    out[threadIdx.x] = tile[127 - threadIdx.x];
}

/// As in vLLM's pull request 34991.
__global__ void global_within_block(int* in, int* out, bool is_mended) {
    in[threadIdx.x] *= 2;
    if (is_mended) {
        __syncthreads();
    }
    out[threadIdx.x] = in[127 - threadIdx.x];
}

/// As in vLLM's pull request 50432.
__global__ void global_between_blocks(int* in, int* out, bool is_mended) {
    const int index = blockIdx.x * blockDim.x + threadIdx.x;
    (is_mended ? out : in)[index] = in[index + 128];
}

__global__ void flag_without_fence(int* in, int* out, bool is_mended) {
    if (blockIdx.x == 0) {
        out[0] = 7;
        if (is_mended) {
            __threadfence();
        }
        atomicExch(in, -1);
    } else {
        while (atomicAdd(in, 0) != -1) {
        }
        __threadfence();
        out[1] = out[0];
    }
}

/// Only the group that comes first in the model lacks the fence.
__global__ void lock_without_acquire(int* in, int* out, bool is_mended) {
    while (atomicCAS(in, 0, 1) != 0) {
    }
    if (is_mended || blockIdx.x != 0) {
        __threadfence();
    }
    in[1] += 1;
    __threadfence();
    atomicExch(in, 0);
}

__global__ void atomic_of_block_scope(int* in, int*, bool is_mended) {
    is_mended ? atomicAdd(in, 1) : atomicAdd_block(in, 1);
}

__global__ void __cluster_dims__(2) between_blocks_of_cluster(int* in, int* out, bool is_mended) {
    __shared__ int tile[128];
    const cg::cluster_group cluster = cg::this_cluster();
    tile[threadIdx.x] = 0;
    cluster.sync();
    tile[threadIdx.x] = in[threadIdx.x];
    is_mended ? cluster.sync() : __syncthreads();
    out[blockIdx.x * 128 + threadIdx.x] = cluster.map_shared_rank(tile, cluster.block_rank() ^ 1)[threadIdx.x];
    cluster.sync();
}

/// The producer of a pipeline must stay until the consumers in other groups have given its last stage back.
__global__ void __cluster_dims__(2) leaves_before_arrival(int* in, int* out, bool is_mended) {
    __shared__ uint64_t barriers[2];
    const cg::cluster_group cluster = cg::this_cluster();
    for (uint64_t& barrier : barriers) {
        asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(in_shared(&barrier)) : "memory");
    }
    cluster.sync();
    for (uint64_t& barrier : barriers) {
        asm volatile(
            "{ .reg .b32 far; mapa.shared::cluster.u32 far, %0, %1; "
            "mbarrier.arrive.release.cluster.shared::cluster.b64 _, [far]; }" ::"r"(in_shared(&barrier)),
            "r"(cluster.block_rank() ^ 1)
            : "memory");
    }
    await_first_phase(&barriers[0]);
    __nanosleep(100'000);
    out[blockIdx.x] = in[blockIdx.x];
    if (is_mended) {
        await_first_phase(&barriers[1]);
    }
}

__global__ void scatter_meets_itself(int* in, int* out, bool is_mended) {
    const int index = blockIdx.x * blockDim.x + threadIdx.x;
    out[in[index] * 37 % (is_mended ? 1024 : 1023)] = index;
}

__global__ void in_diverged_warp(int* in, int* out, bool is_mended) {
    __shared__ int tile[32];
    tile[threadIdx.x] = 0;
    __syncwarp();
    if (threadIdx.x < 16) {
        for (int round = 0; round < in[3]; ++round) {
            tile[threadIdx.x] += in[round];
        }
        if (is_mended) {
            __syncwarp();
        }
        return;
    }
    if (is_mended) {
        __syncwarp();
    }
    out[threadIdx.x] = tile[threadIdx.x - 16];
}

// ---- Asynchronous work

/// As in CUTLASS's issue 1326.
__global__ void copy_not_awaited(int* in, int* out, bool is_mended) {
    __shared__ int tile[128];
    copy_word(&tile[threadIdx.x], &in[threadIdx.x]);
    if (is_mended) {
        asm volatile("cp.async.wait_group 0;" ::: "memory");
    }
    __syncthreads();
    out[threadIdx.x] = tile[127 - threadIdx.x];
}

__global__ void wait_a_group_short(int* in, int* out, bool is_mended) {
    __shared__ int tiles[3][128];
    for (int stage = 0; stage < 3; ++stage) {
        copy_word(&tiles[stage][threadIdx.x], &in[128 * stage + threadIdx.x]);
    }
    asm volatile("cp.async.wait_group 2;" ::: "memory");
    if (is_mended) {
        asm volatile("cp.async.wait_group 1;" ::: "memory");
    }
    __syncthreads();
    out[threadIdx.x] = tiles[1][127 - threadIdx.x];
    asm volatile("cp.async.wait_all;" ::: "memory");
}

__global__ void bulk_copy_not_awaited(int* in, int* out, bool is_mended) {
    __shared__ alignas(128) int tile[128];
    __shared__ uint64_t barrier;
    if (threadIdx.x == 0) {
        expect_bytes(&barrier, sizeof tile);
        asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 512, [%2];" ::"r"(
                         in_shared(tile)),
                     "l"(in), "r"(in_shared(&barrier))
                     : "memory");
    }
    __syncthreads();
    if (is_mended) {
        await_first_phase(&barrier);
    }
    out[threadIdx.x] = tile[threadIdx.x];
    await_first_phase(&barrier);
}

__global__ void bulk_source_overwritten(int* in, int* out, bool is_mended) {
    __shared__ alignas(128) int tile[128];
    for (int round = 0; round < 2; ++round) {
        tile[threadIdx.x] = in[128 * round + threadIdx.x];
        fence_proxy();
        __syncthreads();
        if (threadIdx.x == 0) {
            asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 512;" ::"l"(out + 128 * round),
                         "r"(in_shared(tile))
                         : "memory");
            if (is_mended || round == 1) {
                await_bulk_stores();
            }
        }
        __syncthreads();
    }
}

/// As in CUTLASS's issue 2162.
__global__ void map_changed_during_store(CUtensorMap* map, int* out, bool is_mended) {
    __shared__ alignas(128) int tile[32];
    store_sevens(map, tile);
    if (is_mended) {
        await_bulk_stores();
    }
    asm volatile("tensormap.replace.tile.global_address.global.b1024.b64 [%0], %1;" ::"l"(map), "l"(out) : "memory");
    await_bulk_stores();
}

/// As in DeepGEMM's pull request 343.
__global__ void map_changed_during_load(CUtensorMap* map, int* out, bool is_mended) {
    __shared__ alignas(128) int tile[32];
    __shared__ uint64_t barrier;
    expect_bytes(&barrier, sizeof tile);
    asm volatile(
        "cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {0}], [%2];" ::"r"(
            in_shared(tile)),
        "l"(map), "r"(in_shared(&barrier))
        : "memory");
    if (is_mended) {
        await_first_phase(&barrier);
    }
    asm volatile("tensormap.replace.tile.global_address.global.b1024.b64 [%0], %1;" ::"l"(map), "l"(out) : "memory");
    await_first_phase(&barrier);
}

__global__ void fence_of_another_map(CUtensorMap* map, int* out, bool is_mended) {
    __shared__ alignas(128) int tile[32];
    asm volatile("tensormap.replace.tile.global_address.global.b1024.b64 [%0], %1;" ::"l"(map), "l"(out) : "memory");
    asm volatile(
        "fence.proxy.tensormap::generic.release.gpu; fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(
            map + (is_mended ? 0 : 1))
        : "memory");
    store_sevens(map, tile);
    await_bulk_stores();
}

/// As in TileLang's issue 2634.
__global__ void no_proxy_fence(int* in, int* out, bool is_mended) {
    __shared__ alignas(128) int tile[Product::tile_words];
    fill_tile(tile, in);
    if (is_mended) {
        fence_proxy();
    }
    __syncthreads();
    Product product;
    product.start(tile);
    product.wait();
    out[threadIdx.x] = product.sums[0];
}

/// As in Triton's pull request 3106.
template <bool is_mended>
__global__ void operand_overwritten(int* in, int* out) {
    __shared__ alignas(128) int tile[Product::tile_words];
    fill_tile(tile, in);
    fence_proxy();
    __syncthreads();
    Product product;
    product.start(tile);
    if (is_mended) {
        product.wait();
    }
    __syncthreads();
    fill_tile(tile, in + 1);
    product.wait();
    __syncthreads();
    out[threadIdx.x] = product.sums[0] + tile[127 - threadIdx.x];
}

/// As in Triton's issue 11047.
__global__ void wait_of_other_warpgroup(int* in, int* out, bool is_mended) {
    __shared__ alignas(128) int tile[Product::tile_words];
    fill_tile(tile, in);
    fence_proxy();
    __syncthreads();
    Product product;
    product.start(tile);
    product.wait();
    if (is_mended) {
        __syncthreads();
    }
    fill_tile(tile, in + 1);
    __syncthreads();
    out[threadIdx.x] = product.sums[0] + tile[255 - threadIdx.x];
}

// ---- Values that were never written

__global__ void unwritten_shared(int* in, int* out, bool is_mended) {
    __shared__ int tile[128];
    if (is_mended || threadIdx.x < 100) {
        tile[threadIdx.x] = in[threadIdx.x];
    }
    __syncthreads();
    if (threadIdx.x < 64) {
        out[threadIdx.x] = tile[threadIdx.x] + tile[threadIdx.x + 64];
    }
}

__global__ void unwritten_local(int* in, int* out, bool is_mended) {
    int table[64];
    for (int index = 0; index < in[is_mended ? 64 : 60]; ++index) {
        table[index] = in[index];
    }
    out[threadIdx.x] = in[table[threadIdx.x % 64] % 128U];
}

__global__ void unwritten_device(int* in, int* out, bool is_mended) {
    if (is_mended) {
        out[threadIdx.x] = 0;
    }
    __syncthreads();
    out[threadIdx.x] += in[threadIdx.x];
}

__global__ void unwritten_counter(int* in, int* out, bool is_mended) {
    atomicAdd(is_mended ? in : out, 1);
}

__global__ void lane_takes_no_part(int* in, int* out, bool is_mended) {
    if (threadIdx.x < 20) {
        const int other = __shfl_down_sync((1 << 20) - 1, in[threadIdx.x], 16);
        out[threadIdx.x] = in[threadIdx.x] + (is_mended && threadIdx.x >= 4 ? 0 : other);
    }
}

// ---- Streams

__global__ void twice(int* from, int* to) {
    to[threadIdx.x] = 2 * from[threadIdx.x];
}

// ---- None of these has a hazard

__global__ void same_bytes_from_all(int* in, int* out, bool) {
    __shared__ int common;
    common = in[5];
    __syncthreads();
    out[0] = common;
}

__global__ void converged_warp(int* in, int* out, bool) {
    __shared__ volatile int tile[64];
    tile[threadIdx.x] = in[threadIdx.x];
    tile[threadIdx.x + 32] = 0;
    for (int distance = 16; distance > 0; distance /= 2) {
        tile[threadIdx.x] = tile[threadIdx.x] + tile[threadIdx.x + distance];
    }
    out[threadIdx.x] = tile[0];
}

__global__ void flag_in_shared(int* in, int* out, bool) {
    __shared__ volatile int is_ready;
    __shared__ int message;
    is_ready = 0;
    __syncthreads();
    if (threadIdx.x == in[64]) {
        message = in[7];
        __threadfence_block();
        is_ready = 1;
    } else if (threadIdx.x % 32 == 1 && threadIdx.x / 32 != 2) {
        while (is_ready == 0) {
        }
        __threadfence_block();
        out[threadIdx.x] = message;
    }
}

__global__ void last_block_sums(int* in, int* out, bool) {
    __shared__ bool is_last;
    out[blockIdx.x * blockDim.x + threadIdx.x] = in[1 + threadIdx.x];
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) {
        is_last = atomicAdd(in, 1) == gridDim.x - 1;
    }
    __syncthreads();
    for (int block = 0; is_last && block < gridDim.x; ++block) {
        in[1 + threadIdx.x] += __ldcg(&out[block * blockDim.x + threadIdx.x]);
    }
    if (is_last) {
        in[0] = 0;
    }
}

__global__ void loops_of_swaps(int* in, int* out, bool) {
    __shared__ float sum;
    sum = 0;
    __syncthreads();
    atomicAdd(&sum, 1.5F);
    atomicAdd(reinterpret_cast<__half*>(in) + threadIdx.x % 3, __half(1));
    for (int seen = in[9], assumed = seen + 1; assumed != seen;) {
        assumed = seen;
        seen = atomicCAS(&in[9], assumed, 3 * assumed + 1);
    }
    __syncthreads();
    out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

__global__ void unwritten_but_harmless(int* in, int* out, bool) {
    __shared__ float tile[128];
    const bool is_inside = threadIdx.x < in[100];
    if (is_inside) {
        tile[threadIdx.x] = in[threadIdx.x];
    }
    __syncthreads();
    const float root = 1 / sqrtf(tile[127 - threadIdx.x]);
    out[threadIdx.x] = __float_as_int(root) & (127 - threadIdx.x < in[100] ? in[255] : in[0]);
    out[128 + threadIdx.x] = out[1024 + threadIdx.x];
}

__global__ void whole_grid(int* in, int* out, bool) {
    const cg::grid_group grid = cg::this_grid();
    out[grid.thread_rank()] = in[grid.thread_rank()];
    grid.sync();
    in[grid.thread_rank()] = out[grid.size() - 1 - grid.thread_rank()];
}

namespace {

struct Case {
    const char* name;
    std::function<void(int* in, int* out, bool is_mended)> run;
};

#define KERNEL(name, groups, threads)                                                                   \
    Case {                                                                                              \
#name, [](int* in, int* out, bool is_mended) { name<<<groups, threads>>>(in, out, is_mended); } \
    }

template <auto kernel>
void with_map(int* in, int* out, bool is_mended) {
    const cuuint64_t size = words;
    const cuuint32_t box = 32;
    const cuuint32_t step = 1;
    CUtensorMap map;
    cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 1, in, &size, &size, &box, &step, {}, {}, {}, {});
    auto* const on_device = reinterpret_cast<CUtensorMap*>(out + words / 2);
    cudaMemcpy(on_device, &map, sizeof map, cudaMemcpyDefault);
    kernel<<<1, 1>>>(on_device, out, is_mended);
}

/// The second half of the work goes on another stream.
void on_two_streams(bool is_mended, bool is_graph, const std::function<void(cudaStream_t)>& first,
                    const std::function<void(cudaStream_t)>& second) {
    cudaStream_t one;
    cudaStream_t other;
    cudaEvent_t event;
    cudaStreamCreate(&one);
    cudaStreamCreate(&other);
    cudaEventCreate(&event);
    const auto follow = [&](cudaStream_t later, cudaStream_t earlier) {
        cudaEventRecord(event, earlier);
        cudaStreamWaitEvent(later, event);
    };
    if (is_graph) {
        cudaStreamBeginCapture(one, cudaStreamCaptureModeGlobal);
    }
    follow(other, one);
    first(one);
    if (is_mended) {
        follow(other, one);
    }
    second(other);
    follow(one, other);
    if (is_graph) {
        cudaGraph_t graph;
        cudaGraphExec_t ready;
        cudaStreamEndCapture(one, &graph);
        cudaGraphInstantiate(&ready, graph);
        cudaGraphLaunch(ready, one);
    }
}

template <bool is_graph>
void kernels_on_two_streams(int* in, int* out, bool is_mended) {
    on_two_streams(
        is_mended, is_graph, [&](cudaStream_t stream) { twice<<<1, 128, 0, stream>>>(in, in); },
        [&](cudaStream_t stream) { twice<<<1, 128, 0, stream>>>(in, out); });
}

void copy_on_other_stream(int* in, int* out, bool is_mended) {
    on_two_streams(
        is_mended, false, [&](cudaStream_t stream) { twice<<<1, 128, 0, stream>>>(in, in); },
        [&](cudaStream_t stream) { cudaMemcpyAsync(out, in, 512, cudaMemcpyDefault, stream); });
}

void unwritten_through_copy(int* in, int* out, bool is_mended) {
    cudaMemcpy(out + 128, is_mended ? in : out, 512, cudaMemcpyDefault);
    twice<<<1, 128>>>(out + 128, in);
}

const Case cases[] = {
    KERNEL(shared_reused, 1, 128),
    KERNEL(barrier_in_some_warps, 1, 128),
    KERNEL(global_within_block, 1, 128),
    KERNEL(global_between_blocks, 2, 128),
    KERNEL(flag_without_fence, 2, 1),
    KERNEL(lock_without_acquire, 2, 1),
    KERNEL(atomic_of_block_scope, 2, 32),
    KERNEL(between_blocks_of_cluster, 2, 128),
    KERNEL(leaves_before_arrival, 2, 1),
    KERNEL(scatter_meets_itself, 8, 128),
    KERNEL(in_diverged_warp, 1, 32),
    KERNEL(copy_not_awaited, 1, 128),
    KERNEL(wait_a_group_short, 1, 128),
    KERNEL(bulk_copy_not_awaited, 1, 128),
    KERNEL(bulk_source_overwritten, 1, 128),
    {"map_changed_during_store", with_map<map_changed_during_store>},
    {"map_changed_during_load", with_map<map_changed_during_load>},
    {"fence_of_another_map", with_map<fence_of_another_map>},
    KERNEL(no_proxy_fence, 1, 128),
    {"operand_overwritten",
     [](int* in, int* out, bool is_mended) {
         (is_mended ? operand_overwritten<true> : operand_overwritten<false>)<<<1, 128>>>(in, out);
     }},
    KERNEL(wait_of_other_warpgroup, 1, 256),
    KERNEL(unwritten_shared, 1, 128),
    KERNEL(unwritten_local, 1, 128),
    KERNEL(unwritten_device, 1, 128),
    KERNEL(unwritten_counter, 1, 128),
    {"unwritten_through_copy", unwritten_through_copy},
    KERNEL(lane_takes_no_part, 1, 32),
    {"kernels_on_two_streams", kernels_on_two_streams<false>},
    {"branches_of_graph", kernels_on_two_streams<true>},
    {"copy_on_other_stream", copy_on_other_stream},
    KERNEL(same_bytes_from_all, 200, 128),
    KERNEL(converged_warp, 1, 32),
    KERNEL(flag_in_shared, 1, 128),
    KERNEL(last_block_sums, 64, 64),
    KERNEL(loops_of_swaps, 4, 64),
    KERNEL(unwritten_but_harmless, 1, 128),
    {"whole_grid",
     [](int* in, int* out, bool is_mended) {
         void* arguments[] = {&in, &out, &is_mended};
         cudaLaunchCooperativeKernel(whole_grid, 32, 128, arguments);
     }},
};

}  // namespace

/// In each case, `in` counts from 0, and `out` was never written.
int main(int count, char** arguments) {
    std::vector<int> counting(words);
    for (int index = 0; index < words; ++index) {
        counting[index] = index;
    }
    for (const Case& one : cases) {
        if (count > 2 && std::string(one.name) != arguments[2]) {
            continue;
        }
        int* in = nullptr;
        int* out = nullptr;
        cudaMalloc(&in, words * sizeof(int));
        cudaMalloc(&out, words * sizeof(int));
        cudaMemcpy(in, counting.data(), words * sizeof(int), cudaMemcpyDefault);
        cudaDeviceSynchronize();
        one.run(in, out, std::string(arguments[1]) == "mended");
        std::printf("%s %s\n", one.name, cudaGetErrorName(cudaDeviceSynchronize()));
    }
}
