// Kernels as people write them, for `capture` to take and the model to replay. Each gives the same bytes in every run.

#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <cuda_pipeline.h>
#include <curand_kernel.h>
#include <mma.h>

#include <algorithm>
#include <cassert>
#include <cstdint>
#include <cub/cub.cuh>
#include <cuda/atomic>
#include <cuda/barrier>
#include <random>
#include <vector>

namespace cg = cooperative_groups;

constexpr int threads = 128;
constexpr int groups = 4;
constexpr int count = threads * groups;
constexpr int most_per_thread = 16;

struct Data {
    const float* x;
    const double* y;
    const uint32_t* u;
    void* out;
    int n;

    template <typename T>
    __device__ T* results() const {
        return static_cast<T*>(out);
    }

    template <typename T, typename... More>
    __device__ void put(T first, More... more) const {
        const T values[] = {first, static_cast<T>(more)...};
        for (int k = 0; k <= sizeof...(more); ++k) {
            results<T>()[k * count + blockIdx.x * blockDim.x + threadIdx.x] = values[k];
        }
    }
};

__device__ int row() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

// ---- Arithmetic

template <typename T>
__global__ void trigonometry(Data d) {
    const T a = static_cast<T>(d.y[row()]) * (row() % 7 == 0 ? T(1e9) : T(1));
    d.put(sin(a), cos(a), tan(a), atan(a), asin(a / 8), atan2(a, static_cast<T>(d.x[row()])), sinh(a), tanh(a));
}

template <typename T>
__global__ void powers(Data d) {
    const T a = static_cast<T>(d.y[row()]);
    const T b = d.x[row()];
    d.put(exp(a), log(fabs(a)), pow(fabs(a), b), cbrt(a), hypot(a, b), log1p(a * a), expm1(a), rsqrt(fabs(b)));
}

template <typename T>
__global__ void special_functions(Data d) {
    const T a = static_cast<T>(d.y[row()]);
    d.put(erf(a), erfc(a), lgamma(a), tgamma(a), erfinv(a / 8), j0(a), normcdf(a), cyl_bessel_i0(a));
}

template <typename T, typename Bits>
__global__ void any_bits(Data d) {
    T a;
    T b;
    memcpy(&a, reinterpret_cast<const Bits*>(d.u) + row(), sizeof a);
    memcpy(&b, reinterpret_cast<const Bits*>(d.u) + row() + count, sizeof b);
    d.put(a / b, sqrt(a), 1 / a, fmod(a, b), remainder(a, b), round(a), fmin(a, b), ldexp(a, row() - 200),
          nextafter(a, b));
}

__global__ void fast_functions(Data d) {
    const float a = d.x[row()];
    const float b = d.x[row() + count];
    d.put(__expf(a), __logf(a), __sinf(a), __fdividef(a, b), __powf(a, b), __saturatef(a), a * 0.5F * b, a * b * 4,
          __fmul_rz(a, b), a > b ? 1.0F : 0.0F);
}

template <typename T>
__global__ void integers(Data d) {
    const T a = reinterpret_cast<const T*>(d.u)[row()];
    const T b = reinterpret_cast<const T*>(d.u)[row() + count] >> row() % (8 * sizeof(T)) | 1;
    d.put<T>(a / b, a % b, a / 7, a % d.n, a * b, a < b ? a : b, a >> (b & 7), a * 9 + b, a - b - d.n, a / d.n);
}

__global__ void bits(Data d) {
    const uint32_t a = d.u[row()];
    const uint32_t b = d.u[row() + count];
    d.put<uint32_t>(__popc(a), __clz(a >> b % 32), __ffs(a), __brev(a), __byte_perm(a, b, a >> 3),
                    __funnelshift_l(a, b, b), __umulhi(a, b), __dp4a(a, b, a), __vadd4(a, b), __vabsdiffu4(a, b),
                    __vimax3_s32(a, b, d.n), __viaddmin_s16x2_relu(a, b, a >> 1), __sad(a, b, 3));
}

__global__ void uniform_arithmetic(Data d, uint64_t a, int b, uint8_t c, short e) {
    const uint64_t sum = a * b + (a >> c) + blockIdx.x * uint64_t{a};
    const int mixed = (b & 0xff00 | c) ^ e << blockIdx.x;
    d.put<uint64_t>(sum + row(), mixed < e || sum > a ? __popc(mixed) : __clz(b), __brev(b) + row(), max(b, mixed));
}

template <typename Pair>
__global__ void halves(Data d) {
    const Pair a = {d.x[row()], d.x[row() + count]};
    const Pair b = reinterpret_cast<const Pair*>(d.u)[row()];
    const Pair two = {2.0F, -0.5F};
    d.put(a + b, a * two, __hfma2(a, b, a), __hmax2(a, b), __hgt2(a, b), h2exp(a), __h2div(a, b), __habs2(b) - a,
          Pair{a.y * b.x, a.x + b.y}, __hfma2_relu(a, two, b), __hlt(a.x, b.y) ? a : b);
}

__global__ void conversions(Data d) {
    const float a = d.x[row()] * 100;
    const double b = d.y[row()] * 1e9;
    d.put<double>(static_cast<int>(a), static_cast<long long>(b), static_cast<float>(b), static_cast<short>(d.u[row()]),
                  __half2float(a), __bfloat162float(a), static_cast<float>(__nv_fp8_e4m3(a)),
                  static_cast<float>(__nv_fp8_e5m2(a)), static_cast<float>(static_cast<uint8_t>(d.u[row()] >> 8)),
                  static_cast<uint8_t>(fabsf(a)), rint(b), __half2int_rn(a));
}

__global__ void random_numbers(Data d) {
    curandStatePhilox4_32_10_t state;
    curand_init(d.n, row(), 0, &state);
    d.put(curand_uniform(&state), curand_normal(&state), curand_log_normal(&state, 0, 1));
}

// ---- Control flow

__global__ void collatz(Data d) {
    uint64_t value = d.u[row()] % 10000 + 1;
    int steps = 0;
    for (; value != 1; ++steps) {
        value = value % 2 == 0 ? value / 2 : 3 * value + 1;
        if (value % 1000 == 0) {
            break;
        }
    }
    d.put(steps, __shfl_xor_sync(~0U, steps, 1));
}

__global__ void many_cases(Data d) {
    float a = d.x[row()];
    for (int round = 0; round < 3; ++round) {
        switch (d.u[row() + round] % 9) {
            case 0: a = sinf(a); break;
            case 1: a = expf(a); continue;
            case 2: a += d.y[round]; break;
            case 3: a = 1 / a; [[fallthrough]];
            case 4: a = sqrtf(fabsf(a)); break;
            case 5: return d.put(-a);
            case 6: a = logf(a * a + 1); break;
            case 7: a = d.x[round + 7]; break;
            default: a = tanhf(a);
        }
        a += 1;
    }
    d.put(a);
}

__device__ __noinline__ int fibonacci(int n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

__global__ void recursion(Data d) {
    d.put(fibonacci(d.u[row()] % 9));
}

struct Shape {
    __device__ virtual float area(float size) const = 0;
};

struct Square : Shape {
    __device__ float area(float size) const override { return size * size; }
};

struct Disc : Shape {
    __device__ float area(float size) const override { return size * size * 3.14159F; }
};

__global__ void virtual_calls(Data d) {
    const Square square;
    const Disc disc;
    const Shape* shapes[] = {&square, &disc};
    d.put(shapes[d.u[row()] % 2]->area(d.x[row()]));
}

__device__ int twice(int a) {
    return 2 * a;
}

__device__ int squared(int a) {
    return a * a;
}

__device__ int (*functions[])(int) = {twice, squared};

__global__ void function_pointers(Data d) {
    assert(d.n > 0);
    d.put(functions[d.u[row()] % 2](row()));
}

__global__ void warp_operations(Data d) {
    const uint32_t a = d.u[row()];
    const uint32_t odd = __ballot_sync(~0U, a % 2 != 0);
    uint32_t among_odd = 0;
    if (a % 2 != 0) {
        among_odd = __reduce_add_sync(odd, a) + __shfl_sync(odd, a, __ffs(odd) - 1) + __match_any_sync(odd, a % 8);
        __syncwarp(odd);
    }
    d.put<uint32_t>(among_odd, __shfl_up_sync(~0U, a, 3), __shfl_down_sync(~0U, a, 1, 8), __all_sync(~0U, a > 99),
                    __reduce_min_sync(~0U, static_cast<int>(a)));
}

__global__ void tiles_of_threads(Data d) {
    const auto tile = cg::tiled_partition<8>(cg::this_thread_block());
    const auto alike = cg::labeled_partition(cg::tiled_partition<32>(cg::this_thread_block()), d.u[row()] % 3);
    const float a = d.x[row()];
    d.put(cg::reduce(tile, a, cg::plus<float>()), cg::inclusive_scan(tile, a),
          cg::reduce(alike, a, cg::greater<float>()));
}

__global__ void barriers(Data d) {
    const uint32_t a = d.u[row()];
    __shared__ uint32_t passed[threads / 2];
    if (threadIdx.x < threads / 2) {
        passed[threadIdx.x] = a;
        asm volatile("bar.arrive 1, 128;" ::: "memory");
    } else {
        asm volatile("bar.sync 1, 128;" ::: "memory");
    }
    const uint32_t got = threadIdx.x < threads / 2 ? 0 : passed[threadIdx.x - threads / 2];
    d.put<uint32_t>(got, __syncthreads_count(a % 2), __syncthreads_and(a > 5), __syncthreads_or(a % 200 == 0));
}

// ---- Memory

__constant__ float weights[8] = {1, 2, 3, 4, 5, 6, 7, 8};
__device__ int primes[6] = {2, 3, 5, 7, 11, 13};
__device__ int* third_prime = primes + 2;
__device__ unsigned finished_groups;

__global__ void variables(Data d) {
    d.put(weights[d.u[row()] % 8] * weights[3], primes[row() % 6], *third_prime, weights[blockIdx.x]);
}

__global__ void local_sort(Data d) {
    uint16_t values[24];
    for (int k = 0; k < 24; ++k) {
        int place = k;
        const auto value = static_cast<uint16_t>(d.u[row() + k]);
        for (; place > 0 && values[place - 1] > value; --place) {
            values[place] = values[place - 1];
        }
        values[place] = value;
    }
    d.put(values[0], values[row() % 24]);
}

__device__ __noinline__ void add_through(uint32_t* anywhere, uint32_t value) {
    *anywhere += value;
}

__global__ void generic_pointers(Data d) {
    __shared__ uint32_t shared[threads];
    uint32_t local = 5;
    shared[threadIdx.x] = 6;
    uint32_t* places[] = {&local, shared + threadIdx.x, d.results<uint32_t>() + 8 * count + row()};
    uint32_t* chosen = places[d.u[row()] % 3];
    add_through(chosen, row());
    d.put<uint32_t>(local, shared[threadIdx.x], __isShared(chosen), __isLocal(chosen), __isGlobal(chosen));
}

__global__ void transpose(Data d) {
    extern __shared__ float4 rows[];
    rows[threadIdx.x] = __ldg(reinterpret_cast<const float4*>(d.x) + row());
    __syncthreads();
    __stcs(d.results<float4>() + row(), rows[threadIdx.x % 8 * 16 + threadIdx.x / 8]);
}

__global__ void histogram(Data d) {
    __shared__ unsigned bins[16];
    __shared__ unsigned long long total;
    __shared__ float halves;
    bins[threadIdx.x % 16] = total = halves = 0;
    __syncthreads();
    for (int k = row(); k < 4 * count; k += count) {
        atomicAdd(bins + d.u[k] % 16, 1);
        atomicAdd(&total, d.u[k]);
        atomicAdd(&halves, 0.5F);
    }
    __syncthreads();
    unsigned* out = d.results<unsigned>();
    atomicAdd(out + threadIdx.x % 16, bins[threadIdx.x % 16]);
    atomicMax(d.results<unsigned long long>() + 8, total);
    atomicXor(out + 18, d.u[row()]);
    atomicAdd(d.results<float>() + 19, halves);
    atomicAdd(d.results<double>() + 10, 0.25);
    atomicAdd(d.results<__half>() + 45, __half(1));
    atomicInc(out + 24, 100);
}

__global__ void last_group_sums(Data d) {
    __shared__ bool is_last;
    volatile float* partial = d.results<float>();
    partial[row()] = d.x[row()] * 2;
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) {
        is_last = atomicInc(&finished_groups, groups - 1) == groups - 1;
    }
    __syncthreads();
    for (int group = 0; is_last && group < groups; ++group) {
        partial[count + threadIdx.x] += partial[group * threads + threadIdx.x];
    }
}

__global__ void spin_lock(Data d) {
    cuda::atomic_ref<int, cuda::thread_scope_device> lock(*d.results<int>());
    for (int free = 0; !lock.compare_exchange_strong(free, 1, cuda::memory_order_acquire); free = 0) {
        __nanosleep(20);
    }
    d.results<uint32_t>()[1] += d.u[row()];
    lock.store(0, cuda::memory_order_release);
}

__global__ void asynchronous_copies(Data d) {
    __shared__ float4 stages[2][threads];
    for (int stage = 0; stage < 2; ++stage) {
        __pipeline_memcpy_async(&stages[stage][threadIdx.x], d.x + 4 * row() + 8 * stage, 16, 8 * stage);
        __pipeline_commit();
    }
    __pipeline_wait_prior(0);
    __syncthreads();
    d.put(stages[0][threadIdx.x ^ 1], stages[1][threadIdx.x ^ 65]);
}

__global__ void barrier_in_memory(Data d) {
    __shared__ float tile[threads];
    __shared__ alignas(8) char storage[sizeof(cuda::barrier<cuda::thread_scope_block>)];
    auto& barrier = *reinterpret_cast<cuda::barrier<cuda::thread_scope_block>*>(storage);
    if (threadIdx.x == 0) {
        init(&barrier, threads);
    }
    __syncthreads();
    float sum = 0;
    for (int round = 0; round < 3; ++round) {
        cuda::memcpy_async(tile + threadIdx.x, d.x + row() + round, cuda::aligned_size_t<4>(4), barrier);
        barrier.arrive_and_wait();
        sum += tile[threads - 1 - threadIdx.x];
        barrier.arrive_and_wait();
    }
    d.put(sum);
}

template <typename Element, typename Stored, typename Sum, int side, int depth>
__global__ void warp_product(Data d) {
    namespace wmma = nvcuda::wmma;
    __shared__ alignas(32) Stored tile[512];
    for (int k = threadIdx.x; k < 512; k += threads) {
        tile[k] = static_cast<Stored>(d.x[k + blockIdx.x] * 8);
    }
    __syncthreads();
    wmma::fragment<wmma::matrix_a, side, side, depth, Element, wmma::row_major> a;
    wmma::fragment<wmma::matrix_b, side, side, depth, Element, wmma::row_major> b;
    wmma::fragment<wmma::accumulator, side, side, depth, Sum> c;
    wmma::fill_fragment(c, 1);
    wmma::load_matrix_sync(a, tile, 16);
    wmma::load_matrix_sync(b, tile + 256, 16);
    wmma::mma_sync(c, a, b, c);
    wmma::store_matrix_sync(d.results<Sum>() + row() / 32 * 256, c, 16, wmma::mem_row_major);
}

// ---- CUB

__global__ void sort_in_a_group(Data d) {
    using Sort = cub::BlockRadixSort<float, threads, 4>;
    __shared__ Sort::TempStorage storage;
    float keys[4];
    cub::LoadDirectBlocked(row(), d.x, keys);
    Sort(storage).Sort(keys);
    cub::StoreDirectBlocked(row(), d.results<float>(), keys);
}

struct Less {
    __device__ bool operator()(double a, double b) const { return a < b; }
};

struct IsEven {
    __device__ bool operator()(uint32_t a) const { return a % 2 == 0; }
};

template <typename T, typename Make>
T* on_device(Make make) {
    std::vector<T> values(count * most_per_thread * 2);
    std::generate(values.begin(), values.end(), make);
    T* memory = nullptr;
    cudaMalloc(&memory, values.size() * sizeof(T));
    cudaMemcpy(memory, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
    return memory;
}

void run_cub(const Data& d) {
    constexpr int n = count * most_per_thread;
    size_t bytes = size_t{1} << 18;
    void* space = nullptr;
    cudaMalloc(&space, bytes);
    auto* words = static_cast<uint32_t*>(d.out);
    auto* floats = static_cast<float*>(d.out);
    cub::DeviceReduce::Sum(space, bytes, d.x, floats, n);
    cub::DeviceReduce::Max(space, bytes, d.y, static_cast<double*>(d.out), n);
    cub::DeviceScan::ExclusiveSum(space, bytes, d.u, words, n);
    cub::DeviceSelect::If(space, bytes, d.u, words + 1, words, n, IsEven());
    cub::DeviceRadixSort::SortKeys(space, bytes, d.u, words, n);
    cub::DeviceRadixSort::SortKeys(space, bytes, d.x, floats, count);
    cub::DeviceMergeSort::SortKeysCopy(space, bytes, d.y, static_cast<double*>(d.out), n, Less());
    cub::DeviceHistogram::HistogramEven(space, bytes, d.x, words, 17, -4.0F, 4.0F, n);
}

int main() {
    std::mt19937 random(1);
    std::normal_distribution<double> normal(0, 2);
    const Data d{on_device<float>([&] { return normal(random); }), on_device<double>([&] { return normal(random); }),
                 on_device<uint32_t>([&] { return random(); }), on_device<double>([] { return 0; }), 37};
    using Tf32 = nvcuda::wmma::precision::tf32;
    for (const auto kernel : {trigonometry<float>,
                              trigonometry<double>,
                              powers<float>,
                              powers<double>,
                              special_functions<float>,
                              special_functions<double>,
                              any_bits<float, uint32_t>,
                              any_bits<double, uint64_t>,
                              fast_functions,
                              integers<int8_t>,
                              integers<uint16_t>,
                              integers<int>,
                              integers<uint32_t>,
                              integers<int64_t>,
                              integers<uint64_t>,
                              bits,
                              halves<__half2>,
                              halves<__nv_bfloat162>,
                              conversions,
                              random_numbers,
                              collatz,
                              many_cases,
                              recursion,
                              virtual_calls,
                              function_pointers,
                              warp_operations,
                              tiles_of_threads,
                              barriers,
                              variables,
                              local_sort,
                              generic_pointers,
                              transpose,
                              histogram,
                              last_group_sums,
                              spin_lock,
                              asynchronous_copies,
                              barrier_in_memory,
                              warp_product<__half, __half, float, 16, 16>,
                              warp_product<__nv_bfloat16, __nv_bfloat16, float, 16, 16>,
                              warp_product<Tf32, float, float, 16, 8>,
                              warp_product<signed char, signed char, int, 16, 16>,
                              warp_product<double, double, double, 8, 4>,
                              sort_in_a_group}) {
        cudaMemset(d.out, 0, count * most_per_thread * 2 * sizeof(double));
        kernel<<<groups, threads, threads * sizeof(float4)>>>(d);
    }
    uniform_arithmetic<<<groups, threads>>>(d, 0x123456789abcdef, -77777, 13, -5);
    run_cub(d);
    return cudaDeviceSynchronize();
}
