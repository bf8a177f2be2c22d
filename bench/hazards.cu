// Whole kernels, for what the checks for hazards cost.
//     hazards NAME MILLIONS
// It prints the seconds of the kernels, the memory that they touch, and the process's peak.

#include <sys/resource.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cub/cub.cuh>
#include <functional>
#include <map>
#include <string>
#include <vector>

constexpr int threads = 256;
constexpr int side = 16;
constexpr int width = 1024;

__global__ void saxpy(const float* x, float* y) {
    const int index = blockIdx.x * threads + threadIdx.x;
    y[index] = 2 * x[index] + y[index];
}

__global__ void stencil(const float* in, float* out, int count) {
    const int index = blockIdx.x * threads + threadIdx.x;
    if (index >= width && index < count - width) {
        out[index] = in[index - 1] + in[index + 1] + in[index - width] + in[index + width] - 4 * in[index];
    }
}

__global__ void transpose(const float* in, float* out, int rows) {
    __shared__ float tile[side][side + 1];
    tile[threadIdx.y][threadIdx.x] = in[(blockIdx.y * side + threadIdx.y) * width + blockIdx.x * side + threadIdx.x];
    __syncthreads();
    out[(blockIdx.x * side + threadIdx.y) * rows + blockIdx.y * side + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}

__global__ void softmax(const float* in, float* out) {
    __shared__ float partial[threads];
    const float power = __expf(in[blockIdx.x * threads + threadIdx.x]);
    partial[threadIdx.x] = power;
    __syncthreads();
    for (int half = threads / 2; half > 0; half /= 2) {
        if (threadIdx.x < half) {
            partial[threadIdx.x] += partial[threadIdx.x + half];
        }
        __syncthreads();
    }
    out[blockIdx.x * threads + threadIdx.x] = power / partial[0];
}

/// Of rows of 64 by a matrix of 64 x 64.
__global__ void product(const float* a, float* c) {
    constexpr int depth = 64;
    __shared__ float left[side][side];
    __shared__ float right[side][side];
    const int row = blockIdx.x * side + threadIdx.y;
    const int column = blockIdx.y * side + threadIdx.x;
    float sum = 0;
    for (int start = 0; start < depth; start += side) {
        left[threadIdx.y][threadIdx.x] = a[row * depth + start + threadIdx.x];
        right[threadIdx.y][threadIdx.x] = a[(start + threadIdx.y) * depth + column];
        __syncthreads();
        for (int k = 0; k < side; ++k) {
            sum += left[threadIdx.y][k] * right[k][threadIdx.x];
        }
        __syncthreads();
    }
    c[row * depth + column] = sum;
}

__global__ void histogram(const float* in, float* out) {
    atomicAdd(reinterpret_cast<int*>(out) + __float_as_uint(in[blockIdx.x * threads + threadIdx.x]) % 1021, 1);
}

__global__ void scatter(const float* in, float* out, int count) {
    const long index = blockIdx.x * threads + threadIdx.x;
    out[index * 1000003 % count] = in[index];
}

int main(int, char** arguments) {
    const int count = std::atoi(arguments[2]) << 20;
    size_t bytes = 2 * count * sizeof(float);
    float* in = nullptr;
    float* out = nullptr;
    cudaMalloc(&in, count * sizeof(float));
    cudaMalloc(&out, count * sizeof(float));
    std::vector<float> part(1 << 20);
    for (int start = 0; start < count; start += part.size()) {
        for (float& value : part) {
            value = std::rand() / float(RAND_MAX);
        }
        cudaMemcpy(in + start, part.data(), part.size() * sizeof(float), cudaMemcpyDefault);
    }
    cudaMemset(out, 0, count * sizeof(float));

    const auto with_room = [&](const auto& call) {
        size_t needed = 0;
        void* room = nullptr;
        call(room, needed);
        cudaMalloc(&room, needed);
        call(room, needed);
        bytes += needed;
    };
    const dim3 square(side, side);
    const std::map<std::string, std::function<void()>> works = {
        {"saxpy", [&] { saxpy<<<count / threads, threads>>>(in, out); }},
        {"stencil", [&] { stencil<<<count / threads, threads>>>(in, out, count); }},
        {"transpose", [&] { transpose<<<dim3(width / side, count / width / side), square>>>(in, out, count / width); }},
        {"softmax", [&] { softmax<<<count / threads, threads>>>(in, out); }},
        {"product", [&] { product<<<dim3(count / 64 / side, 64 / side), square>>>(in, out); }},
        {"histogram", [&] { histogram<<<count / threads, threads>>>(in, out); }},
        {"scatter", [&] { scatter<<<count / threads, threads>>>(in, out, count); }},
        {"scan",
         [&] {
             with_room(
                 [&](void* room, size_t& needed) { cub::DeviceScan::InclusiveSum(room, needed, in, out, count); });
         }},
        {"sort",
         [&] {
             with_room(
                 [&](void* room, size_t& needed) { cub::DeviceRadixSort::SortKeys(room, needed, in, out, count); });
         }},
    };
    cudaDeviceSynchronize();
    const auto start = std::chrono::steady_clock::now();
    works.at(arguments[1])();
    const cudaError_t status = cudaDeviceSynchronize();
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;

    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    std::printf("seconds %f\ntouched %f\npeak %f\n", time.count(), bytes / 1048576.0, usage.ru_maxrss / 1024.0);
    return status;
}
