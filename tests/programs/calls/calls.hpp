#pragma once

// A program that makes CUDA's calls, rightly and wrongly, and prints what comes back. expected.txt is its output with
// NVIDIA's libraries on an H100. It prints nothing that differs between runs or between cards.

#include <cuda.h>
#include <cuda_runtime.h>

#include <cstdio>
#include <cstring>
#include <vector>

/// Prints a number or a status.
#define SHOW(...) std::printf("%s: %lld\n", #__VA_ARGS__, static_cast<long long>(__VA_ARGS__))

/// Prints the status only of a failure.
#define DO(...) show_failure(#__VA_ARGS__, __VA_ARGS__)

/// Each part runs in a process of its own.
#define PART(name)                                     \
    static void name();                                \
    static const int name##_number = add(#name, name); \
    static void name()

int add(const char* name, void (*body)());

inline void show_failure(const char* call, int status) {
    if (status != 0) {
        std::printf("unexpected: %s: %d\n", call, status);
    }
}

static __global__ void add_to(int* values, int amount) {
    values[blockIdx.x * blockDim.x + threadIdx.x] += amount;
}

inline int* zeros(size_t count) {
    int* values = nullptr;
    DO(cudaMalloc(&values, count * sizeof(int)));
    DO(cudaMemset(values, 0, count * sizeof(int)));
    DO(cudaDeviceSynchronize());
    return values;
}

inline CUdeviceptr address_of(const void* pointer) {
    return reinterpret_cast<CUdeviceptr>(pointer);
}

inline void show_words(const void* device, size_t count) {
    std::vector<int> values(count);
    DO(cudaDeviceSynchronize());
    DO(cudaMemcpy(values.data(), device, count * sizeof(int), cudaMemcpyDefault));
    for (const int value : values) {
        std::printf(" %x", value);
    }
    std::puts("");
}

inline cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking) {
    cudaStream_t stream = nullptr;
    DO(cudaStreamCreateWithFlags(&stream, flags));
    return stream;
}

inline cudaEvent_t new_event(unsigned flags = 0) {
    cudaEvent_t event = nullptr;
    DO(cudaEventCreateWithFlags(&event, flags));
    return event;
}
