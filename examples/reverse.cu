// A program with a test of its own, for docs/guides/no-gpu.md.

#include <cstdio>

constexpr int threads = 64;

__global__ void reverse(int* out) {
    __shared__ int tile[threads];
    tile[threadIdx.x] = threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = tile[threads - 1 - threadIdx.x];
}

int main() {
    int* out = nullptr;
    int first = 0;
    cudaMalloc(&out, threads * sizeof(int));
    reverse<<<1, threads>>>(out);
    cudaMemcpy(&first, out, sizeof(first), cudaMemcpyDeviceToHost);
    std::puts(first == threads - 1 ? "passed" : "failed");
}
