// Counts the floats for which tanhf and a formula differ, and does nothing else. It prints the time and the count.

#include <cstdio>

#include "measure.hpp"

__device__ float by_formula(float x) {
    const float e = __expf(2 * x);
    return (e - 1) / (e + 1);
}

__device__ float by_library(float x) {
    return tanhf(x);
}

constexpr unsigned threads = 1 << 20;

__global__ void count_differences(unsigned long long* total) {
    unsigned count = 0;
    for (unsigned long long bits = blockIdx.x * blockDim.x + threadIdx.x; bits >> 32 == 0; bits += threads) {
        const float x = __uint_as_float(static_cast<unsigned>(bits));
        count += __float_as_uint(by_formula(x)) != __float_as_uint(by_library(x)) ? 1 : 0;
    }
    count = __reduce_add_sync(~0U, count);
    if (threadIdx.x % 32 == 0) {
        atomicAdd(total, static_cast<unsigned long long>(count));
    }
}

int main() {
    unsigned long long* total = nullptr;
    unsigned long long count = 0;
    cudaMalloc(&total, sizeof(count));
    measure("seconds", 51, [&](int) {
        cudaMemset(total, 0, sizeof(count));
        count_differences<<<threads / 256, 256>>>(total);
        cudaMemcpy(&count, total, sizeof(count), cudaMemcpyDeviceToHost);
    });
    std::printf("count %llu\n", count);
}
