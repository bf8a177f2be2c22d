#pragma once

/* Part of cuda_runtime_api.h. Under CUDA_API_PER_THREAD_DEFAULT_STREAM, the null stream of a source file is its
 * thread's own. Other files of the program keep the legacy one, so the calls get other names, as in CUDA's header. */

static inline cudaStream_t assay_or_own(cudaStream_t stream) {
    return stream ? stream : cudaStreamPerThread;
}

static inline cudaError_t assay_then_wait(cudaError_t result) {
    return result == cudaSuccess ? cudaStreamSynchronize(cudaStreamPerThread) : result;
}

static inline cudaError_t cudaMallocAsync_ptsz(void** pointer, size_t bytes, cudaStream_t stream) {
    return cudaMallocAsync(pointer, bytes, assay_or_own(stream));
}

static inline cudaError_t cudaFreeAsync_ptsz(void* pointer, cudaStream_t stream) {
    return cudaFreeAsync(pointer, assay_or_own(stream));
}

static inline cudaError_t cudaMemcpy_ptsz(void* to, const void* from, size_t bytes, enum cudaMemcpyKind kind) {
    return assay_then_wait(cudaMemcpyAsync(to, from, bytes, kind, cudaStreamPerThread));
}

static inline cudaError_t cudaMemcpyAsync_ptsz(void* to, const void* from, size_t bytes, enum cudaMemcpyKind kind,
                                               cudaStream_t stream ASSAY_OR(nullptr)) {
    return cudaMemcpyAsync(to, from, bytes, kind, assay_or_own(stream));
}

static inline cudaError_t cudaMemcpy2D_ptsz(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                                            size_t width, size_t height, enum cudaMemcpyKind kind) {
    return assay_then_wait(cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind, cudaStreamPerThread));
}

static inline cudaError_t cudaMemcpy2DAsync_ptsz(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                                                 size_t width, size_t height, enum cudaMemcpyKind kind,
                                                 cudaStream_t stream ASSAY_OR(nullptr)) {
    return cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind, assay_or_own(stream));
}

static inline cudaError_t cudaMemcpyPeer_ptsz(void* to, int to_device, const void* from, int from_device,
                                              size_t bytes) {
    return assay_then_wait(cudaMemcpyPeerAsync(to, to_device, from, from_device, bytes, cudaStreamPerThread));
}

static inline cudaError_t cudaMemcpyPeerAsync_ptsz(void* to, int to_device, const void* from, int from_device,
                                                   size_t bytes, cudaStream_t stream ASSAY_OR(nullptr)) {
    return cudaMemcpyPeerAsync(to, to_device, from, from_device, bytes, assay_or_own(stream));
}

static inline cudaError_t cudaMemset_ptsz(void* to, int value, size_t bytes) {
    return assay_then_wait(cudaMemsetAsync(to, value, bytes, cudaStreamPerThread));
}

static inline cudaError_t cudaMemsetAsync_ptsz(void* to, int value, size_t bytes,
                                               cudaStream_t stream ASSAY_OR(nullptr)) {
    return cudaMemsetAsync(to, value, bytes, assay_or_own(stream));
}

static inline cudaError_t cudaMemset2D_ptsz(void* to, size_t pitch, int value, size_t width, size_t height) {
    return assay_then_wait(cudaMemset2DAsync(to, pitch, value, width, height, cudaStreamPerThread));
}

static inline cudaError_t cudaMemset2DAsync_ptsz(void* to, size_t pitch, int value, size_t width, size_t height,
                                                 cudaStream_t stream ASSAY_OR(nullptr)) {
    return cudaMemset2DAsync(to, pitch, value, width, height, assay_or_own(stream));
}

static inline cudaError_t cudaStreamGetFlags_ptsz(cudaStream_t stream, unsigned* flags) {
    return cudaStreamGetFlags(assay_or_own(stream), flags);
}

static inline cudaError_t cudaStreamSynchronize_ptsz(cudaStream_t stream) {
    return cudaStreamSynchronize(assay_or_own(stream));
}

static inline cudaError_t cudaStreamQuery_ptsz(cudaStream_t stream) {
    return cudaStreamQuery(assay_or_own(stream));
}

static inline cudaError_t cudaStreamWaitEvent_ptsz(cudaStream_t stream, cudaEvent_t event, unsigned flags ASSAY_OR(0)) {
    return cudaStreamWaitEvent(assay_or_own(stream), event, flags);
}

static inline cudaError_t cudaLaunchHostFunc_ptsz(cudaStream_t stream, cudaHostFn_t function, void* data) {
    return cudaLaunchHostFunc(assay_or_own(stream), function, data);
}

static inline cudaError_t cudaEventRecord_ptsz(cudaEvent_t event, cudaStream_t stream ASSAY_OR(nullptr)) {
    return cudaEventRecord(event, assay_or_own(stream));
}

static inline cudaError_t cudaEventRecordWithFlags_ptsz(cudaEvent_t event, cudaStream_t stream ASSAY_OR(nullptr),
                                                        unsigned flags ASSAY_OR(0)) {
    return cudaEventRecordWithFlags(event, assay_or_own(stream), flags);
}

static inline cudaError_t cudaStreamBeginCapture_ptsz(cudaStream_t stream, enum cudaStreamCaptureMode mode) {
    return cudaStreamBeginCapture(assay_or_own(stream), mode);
}

static inline cudaError_t cudaStreamEndCapture_ptsz(cudaStream_t stream, cudaGraph_t* graph) {
    return cudaStreamEndCapture(assay_or_own(stream), graph);
}

static inline cudaError_t cudaStreamIsCapturing_ptsz(cudaStream_t stream, enum cudaStreamCaptureStatus* status) {
    return cudaStreamIsCapturing(assay_or_own(stream), status);
}

static inline cudaError_t cudaGraphUpload_ptsz(cudaGraphExec_t executable, cudaStream_t stream) {
    return cudaGraphUpload(executable, assay_or_own(stream));
}

static inline cudaError_t cudaGraphLaunch_ptsz(cudaGraphExec_t executable, cudaStream_t stream) {
    return cudaGraphLaunch(executable, assay_or_own(stream));
}

static inline cudaError_t cudaLaunchKernel_ptsz(const void* kernel, dim3 grid, dim3 group, void** arguments,
                                                size_t shared_bytes ASSAY_OR(0),
                                                cudaStream_t stream ASSAY_OR(nullptr)) {
    return cudaLaunchKernel(kernel, grid, group, arguments, shared_bytes, assay_or_own(stream));
}

#define cudaMallocAsync cudaMallocAsync_ptsz
#define cudaFreeAsync cudaFreeAsync_ptsz
#define cudaMemcpy cudaMemcpy_ptsz
#define cudaMemcpyAsync cudaMemcpyAsync_ptsz
#define cudaMemcpy2D cudaMemcpy2D_ptsz
#define cudaMemcpy2DAsync cudaMemcpy2DAsync_ptsz
#define cudaMemcpyPeer cudaMemcpyPeer_ptsz
#define cudaMemcpyPeerAsync cudaMemcpyPeerAsync_ptsz
#define cudaMemset cudaMemset_ptsz
#define cudaMemsetAsync cudaMemsetAsync_ptsz
#define cudaMemset2D cudaMemset2D_ptsz
#define cudaMemset2DAsync cudaMemset2DAsync_ptsz
#define cudaStreamGetFlags cudaStreamGetFlags_ptsz
#define cudaStreamSynchronize cudaStreamSynchronize_ptsz
#define cudaStreamQuery cudaStreamQuery_ptsz
#define cudaStreamWaitEvent cudaStreamWaitEvent_ptsz
#define cudaLaunchHostFunc cudaLaunchHostFunc_ptsz
#define cudaEventRecord cudaEventRecord_ptsz
#define cudaEventRecordWithFlags cudaEventRecordWithFlags_ptsz
#define cudaStreamBeginCapture cudaStreamBeginCapture_ptsz
#define cudaStreamEndCapture cudaStreamEndCapture_ptsz
#define cudaStreamIsCapturing cudaStreamIsCapturing_ptsz
#define cudaGraphUpload cudaGraphUpload_ptsz
#define cudaGraphLaunch cudaGraphLaunch_ptsz
#define cudaLaunchKernel cudaLaunchKernel_ptsz
