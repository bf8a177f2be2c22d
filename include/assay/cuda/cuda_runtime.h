#pragma once

/* With this folder first on the include path, host code for the CUDA runtime compiles against assay's. */

#include "cuda_runtime_api.h"

/* Code for both sides compiles as the host's. */
#define __host__
#define __device__
#define __forceinline__ inline

#ifdef __cplusplus

template <typename Value>
cudaError_t cudaMalloc(Value** pointer, size_t bytes) {
    return cudaMalloc((void**)pointer, bytes);
}

template <typename Value>
cudaError_t cudaMallocPitch(Value** pointer, size_t* pitch, size_t width, size_t height) {
    return cudaMallocPitch((void**)pointer, pitch, width, height);
}

template <typename Value>
static inline cudaError_t cudaMallocAsync(Value** pointer, size_t bytes, cudaStream_t stream) {
    return cudaMallocAsync((void**)pointer, bytes, stream);
}

template <typename Value>
cudaError_t cudaHostAlloc(Value** pointer, size_t bytes, unsigned flags) {
    return cudaHostAlloc((void**)pointer, bytes, flags);
}

template <typename Value>
cudaError_t cudaMallocHost(Value** pointer, size_t bytes, unsigned flags = 0) {
    return cudaHostAlloc((void**)pointer, bytes, flags);
}

template <typename Value>
cudaError_t cudaHostGetDevicePointer(Value** pointer, void* host, unsigned flags) {
    return cudaHostGetDevicePointer((void**)pointer, host, flags);
}

inline cudaError_t cudaEventCreate(cudaEvent_t* event, unsigned flags) {
    return cudaEventCreateWithFlags(event, flags);
}

/* The form from before CUDA 12. */
inline cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, cudaGraphNode_t* /*error_node*/,
                                        char* /*log*/, size_t /*log_bytes*/) {
    return cudaGraphInstantiate(executable, graph, 0);
}

#endif
