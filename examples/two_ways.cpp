// Ordinary host code for the CUDA runtime. Built against NVIDIA's header or assay's, it prints the same lines:
// two_ways.expected has those of NVIDIA's runtime. It exits with 4 where there is no device.

#include <cuda_runtime.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <thread>
#include <vector>

// CHECK is for a call that must succeed. SHOW prints a call with its result.
#define CHECK(call) check((call), #call)
#define SHOW(call) std::printf("  %s: %s\n", #call, cudaGetErrorName(call))

namespace {

constexpr unsigned count = 4096;
constexpr size_t bytes = count * sizeof(float);

constexpr const char* ptx = R"(
    .version 8.0
    .target sm_75
    .address_size 64
    .visible .global .align 4 .u32 tally = 100;
    .visible .const .align 4 .u32 step = 1;
    .extern .shared .align 4 .b8 tile[];

    // y = 2^(x / 1024) * factor
    .visible .entry curve(.param .u64 y, .param .u64 x, .param .f32 factor) {
        .reg .b64 to, from; .reg .b32 index, size, thread; .reg .f32 value, scale;
        ld.param.u64 to, [y]; ld.param.u64 from, [x]; ld.param.f32 scale, [factor];
        mov.u32 index, %ctaid.x; mov.u32 size, %ntid.x; mov.u32 thread, %tid.x;
        mad.lo.u32 index, index, size, thread;
        mad.wide.u32 to, index, 4, to; mad.wide.u32 from, index, 4, from;
        ld.global.f32 value, [from];
        mul.rn.f32 value, value, 0f3a800000; ex2.approx.ftz.f32 value, value; mul.rn.f32 value, value, scale;
        st.global.f32 [to], value;
    }

    .visible .entry bump() {
        .reg .b32 amount;
        ld.const.u32 amount, [step];
        red.global.add.u32 [tally], amount;
    }

    // Its arguments need padding between them, and pass through the far end of shared memory.
    .visible .entry gather(.param .u8 small, .param .u64 out, .param .u16 medium, .param .align 8 .b8 pair[16]) {
        .reg .b64 to, wide, other; .reg .b32 place, size;
        ld.param.u8 wide, [small]; ld.param.u16 other, [medium]; mad.lo.u64 wide, wide, 1000, other;
        ld.param.u64 other, [pair + 8]; mad.lo.u64 wide, wide, 1000, other;
        mov.u32 place, tile; mov.u32 size, %dynamic_smem_size; add.u32 place, place, size;
        st.volatile.shared.u64 [place + -8], wide; ld.volatile.shared.u64 wide, [place + -8];
        ld.param.u64 to, [out]; st.global.u64 [to], wide;
    })";

void check(cudaError_t result, const char* call) {
    if (result != cudaSuccess) {
        std::printf("FAILED %s: %s\n", call, cudaGetErrorName(result));
        std::exit(1);
    }
}

void show_number(const char* name, unsigned long long number) {
    std::printf("  %s: %llu\n", name, number);
}

void show_hash(const char* name, const void* data, size_t size) {
    uint64_t hash = 0xcbf29ce484222325;  // FNV-1a
    for (size_t index = 0; index < size; ++index) {
        hash = (hash ^ static_cast<const unsigned char*>(data)[index]) * 0x100000001b3;
    }
    std::printf("  %s: %016llx\n", name, static_cast<unsigned long long>(hash));
}

/// Holds a stream until it is opened, or for five seconds.
struct Gate {
    std::atomic<bool> is_open{false};

    void close(cudaStream_t stream) {
        const auto wait = [](void* gate) {
            for (int turn = 0; turn < 5000 && !static_cast<Gate*>(gate)->is_open; ++turn) {
                std::this_thread::sleep_for(std::chrono::milliseconds(1));
            }
        };
        CHECK(cudaLaunchHostFunc(stream, wait, this));
    }
};

cudaLibrary_t library;
cudaKernel_t curve, bump, gather;
cudaStream_t first, second, independent;
cudaEvent_t start, stop, untimed;
float *x, *y, *pinned;

cudaError_t launch_curve(float* to, const float* from, float factor, cudaStream_t stream, unsigned threads = 256) {
    void* arguments[] = {&to, &from, &factor};
    return cudaLaunchKernel(reinterpret_cast<const void*>(curve), dim3(count / 256), dim3(threads), arguments, 0,
                            stream);
}

void show_device_hash(const char* name, const float* data) {
    std::vector<float> host(count);
    CHECK(cudaMemcpy(host.data(), data, bytes, cudaMemcpyDeviceToHost));
    show_hash(name, host.data(), bytes);
}

void set_up() {
    CHECK(cudaSetDevice(0));
    CHECK(cudaLibraryLoadData(&library, ptx, nullptr, nullptr, 0, nullptr, nullptr, 0));
    CHECK(cudaLibraryGetKernel(&curve, library, "curve"));
    CHECK(cudaLibraryGetKernel(&bump, library, "bump"));
    CHECK(cudaLibraryGetKernel(&gather, library, "gather"));
    CHECK(cudaStreamCreate(&first));
    CHECK(cudaStreamCreate(&second));
    CHECK(cudaStreamCreateWithFlags(&independent, cudaStreamNonBlocking));
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&stop));
    CHECK(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
    CHECK(cudaMalloc(&x, bytes));
    CHECK(cudaMalloc(&y, bytes));
    CHECK(cudaMallocHost(&pinned, bytes));
    std::iota(pinned, pinned + count, -2000.0F);
    CHECK(cudaMemcpy(x, pinned, bytes, cudaMemcpyHostToDevice));
}

void errors() {
    std::puts("errors");
    SHOW(cudaSetDevice(99));
    SHOW(cudaDeviceSynchronize());
    SHOW(cudaPeekAtLastError());
    std::thread([] { SHOW(cudaPeekAtLastError()); }).join();
    SHOW(cudaGetLastError());
    SHOW(cudaGetLastError());
}

void memory() {
    std::puts("memory");
    void* block = x;
    SHOW(cudaMalloc(&block, 0));
    show_number("is null", block == nullptr);
    SHOW(cudaMalloc(&block, size_t{1} << 50));
    SHOW(cudaFree(nullptr));
    SHOW(cudaFree(x + 1));
    SHOW(cudaFreeHost(x));
    SHOW(cudaMemset(y + 1, 0, size_t{1} << 30));
    SHOW(cudaMemcpy(y, nullptr, 4, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(y, nullptr, 0, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(y, x, 4, static_cast<cudaMemcpyKind>(7)));

    std::vector<float> ordinary(count);
    void* mapped = nullptr;
    SHOW(cudaHostGetDevicePointer(&mapped, ordinary.data(), 0));
    SHOW(cudaHostUnregister(ordinary.data()));
    CHECK(cudaHostRegister(ordinary.data(), bytes, cudaHostRegisterMapped));
    SHOW(cudaHostRegister(ordinary.data(), bytes, cudaHostRegisterMapped));
    CHECK(cudaHostGetDevicePointer(&mapped, ordinary.data(), 0));
    CHECK(launch_curve(static_cast<float*>(mapped), pinned, 3, nullptr));
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaHostUnregister(ordinary.data()));
    show_hash("from pinned to registered memory", ordinary.data(), bytes);
    for (const float* pointer : {x + 5, pinned + 5, ordinary.data()}) {
        cudaPointerAttributes attributes{};
        CHECK(cudaPointerGetAttributes(&attributes, pointer));
        show_number("type of memory", attributes.type);
    }
}

void copies() {
    std::puts("copies");
    CHECK(cudaMemset(y, 0x1ab, bytes));
    CHECK(cudaMemcpy(y + 7, x + 100, 400, cudaMemcpyDefault));
    CHECK(cudaMemcpyPeer(y + 500, 0, x, 0, 12));
    show_device_hash("fill and copies", y);

    char* image = nullptr;
    size_t pitch = 0;
    std::vector<char> host(size_t{120} * 9, 1);
    CHECK(cudaMallocPitch(&image, &pitch, 100, 9));
    CHECK(cudaMemset2D(image, pitch, 5, 100, 9));
    CHECK(cudaMemcpy2D(image + pitch + 3, pitch, pinned, 64, 50, 7, cudaMemcpyHostToDevice));
    CHECK(cudaMemcpy2DAsync(host.data(), 120, image, pitch, 100, 9, cudaMemcpyDeviceToHost, first));
    CHECK(cudaStreamSynchronize(first));
    show_hash("two dimensions", host.data(), host.size());
    SHOW(cudaMemcpy2D(image, pitch, pinned, 10, 50, 2, cudaMemcpyHostToDevice));
    CHECK(cudaFree(image));
}

void kernels() {
    std::puts("kernels");
    cudaKernel_t absent = nullptr;
    SHOW(cudaLibraryGetKernel(&absent, library, "absent"));
    SHOW(launch_curve(y, x, 1, nullptr, 1025));
    SHOW(launch_curve(y, x, 1, nullptr, 0));

    void *tally = nullptr, *step = nullptr;
    size_t size = 0;
    unsigned value = 3;
    CHECK(cudaLibraryGetGlobal(&tally, &size, library, "tally"));
    CHECK(cudaLibraryGetGlobal(&step, nullptr, library, "step"));
    CHECK(cudaLaunchKernel(reinterpret_cast<const void*>(bump), dim3(2, 3), dim3(4, 2, 2), nullptr, 0, nullptr));
    CHECK(cudaMemcpy(step, &value, size, cudaMemcpyHostToDevice));
    CHECK(cudaLaunchKernel(reinterpret_cast<const void*>(bump), 1, 10, nullptr, 0, nullptr));
    CHECK(cudaMemcpy(&value, tally, size, cudaMemcpyDeviceToHost));
    show_number("a variable after two launches", value);

    uint8_t small = 12;
    uint16_t medium = 345;
    uint64_t pair[2] = {1, 678};
    void* arguments[] = {&small, &y, &medium, pair};
    const auto launch_gather = [&] {
        return cudaLaunchKernel(reinterpret_cast<const void*>(gather), 1, 1, arguments, 60000, nullptr);
    };
    SHOW(launch_gather());
    CHECK(cudaFuncSetAttribute(reinterpret_cast<const void*>(gather), cudaFuncAttributeMaxDynamicSharedMemorySize,
                               60000));
    SHOW(launch_gather());
    CHECK(cudaMemcpy(pair, y, sizeof pair[0], cudaMemcpyDeviceToHost));
    show_number("arguments", pair[0]);
}

void streams() {
    std::puts("streams");
    float milliseconds = 0;
    SHOW(cudaEventQuery(start));
    SHOW(cudaEventElapsedTime(&milliseconds, start, stop));
    cudaGetLastError();

    Gate gate;
    CHECK(cudaEventRecord(start, first));
    CHECK(cudaEventSynchronize(start));
    gate.close(first);
    CHECK(launch_curve(y, x, 2, first));
    CHECK(cudaEventRecord(stop, first));
    SHOW(cudaStreamQuery(first));
    SHOW(cudaStreamQuery(second));
    SHOW(cudaStreamQuery(nullptr));
    SHOW(cudaEventQuery(stop));
    SHOW(cudaEventElapsedTime(&milliseconds, start, stop));
    SHOW(cudaGetLastError());
    SHOW(cudaStreamQuery(independent));
    CHECK(cudaStreamWaitEvent(independent, stop, 0));
    CHECK(launch_curve(y, y, 5, independent));
    SHOW(cudaStreamQuery(independent));
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
    gate.is_open = true;
    CHECK(cudaStreamSynchronize(independent));
    show_device_hash("in order across streams", y);
    CHECK(cudaEventElapsedTime(&milliseconds, start, stop));
    show_number("the gate took its time", milliseconds > 25);
    CHECK(cudaEventRecord(untimed, first));
    CHECK(cudaEventSynchronize(untimed));
    SHOW(cudaEventElapsedTime(&milliseconds, start, untimed));
}

void graphs() {
    std::puts("graphs");
    int host_calls = 0;
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    cudaStreamCaptureStatus status{};
    CHECK(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
    CHECK(cudaMemcpyAsync(x, pinned, bytes, cudaMemcpyHostToDevice, first));
    CHECK(cudaEventRecord(untimed, first));
    CHECK(cudaStreamWaitEvent(second, untimed, 0));
    CHECK(cudaStreamIsCapturing(second, &status));
    show_number("a stream that joined", status);
    CHECK(launch_curve(y, x, 0.5F, second));
    CHECK(cudaEventRecord(untimed, second));
    CHECK(cudaLaunchHostFunc(
        first, [](void* calls) { ++*static_cast<int*>(calls); }, &host_calls));
    CHECK(cudaStreamWaitEvent(first, untimed, 0));
    CHECK(cudaMemsetAsync(y + 9, 0x7f, 40, first));
    CHECK(cudaStreamEndCapture(first, &graph));
    size_t nodes = 0;
    CHECK(cudaGraphGetNodes(graph, nullptr, &nodes));
    show_number("nodes", nodes);
    SHOW(cudaEventQuery(untimed));
    SHOW(cudaStreamWaitEvent(first, untimed, 0));

    CHECK(cudaGraphInstantiate(&executable, graph, 0));
    CHECK(cudaGraphDestroy(graph));
    CHECK(cudaGraphUpload(executable, second));
    for (int replay = 0; replay < 3; ++replay) {
        pinned[replay] = 1024.0F * static_cast<float>(replay);
        CHECK(cudaGraphLaunch(executable, second));
        show_device_hash("replay", y);
    }
    show_number("host calls", host_calls);

    CHECK(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
    SHOW(cudaGraphLaunch(executable, first));
    SHOW(cudaStreamEndCapture(first, &graph));
    CHECK(cudaGraphExecDestroy(executable));
}

/// Ends the capture on `first` that the mistake has spoiled.
void end_spoiled_capture() {
    cudaGraph_t graph = nullptr;
    cudaStreamCaptureStatus status{};
    CHECK(cudaStreamIsCapturing(first, &status));
    std::printf("    status %d, then %s\n", status, cudaGetErrorName(cudaStreamEndCapture(first, &graph)));
}

#define SHOW_IN_CAPTURE(call)                                           \
    CHECK(cudaStreamBeginCapture(first, cudaStreamCaptureModeRelaxed)); \
    CHECK(cudaEventRecord(untimed, first));                             \
    SHOW(call);                                                         \
    end_spoiled_capture()

cudaError_t fork_and_forget() {
    CHECK(cudaStreamWaitEvent(second, untimed, 0));
    return launch_curve(y, x, 1, second);
}

void mistakes_in_captures() {
    std::puts("mistakes in captures");
    cudaGraph_t graph = nullptr;
    SHOW(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeRelaxed));
    SHOW(cudaStreamEndCapture(first, &graph));
    SHOW_IN_CAPTURE(cudaStreamBeginCapture(first, cudaStreamCaptureModeRelaxed));
    SHOW_IN_CAPTURE(cudaStreamSynchronize(first));
    SHOW_IN_CAPTURE(cudaStreamQuery(first));
    SHOW_IN_CAPTURE(cudaDeviceSynchronize());
    SHOW_IN_CAPTURE(cudaEventSynchronize(untimed));
    SHOW_IN_CAPTURE(cudaMemcpy(y, x, 4, cudaMemcpyDeviceToDevice));
    SHOW_IN_CAPTURE(cudaStreamWaitEvent(first, stop, 0));
    SHOW_IN_CAPTURE(fork_and_forget());
}

void fault() {
    std::puts("a fault");
    CHECK(cudaEventDestroy(start));
    CHECK(cudaStreamDestroy(second));
    CHECK(cudaFreeHost(pinned));
    cudaGetLastError();
    void* block = nullptr;
    SHOW(launch_curve(y, nullptr, 1, first));
    SHOW(cudaStreamSynchronize(first));
    SHOW(cudaGetLastError());
    SHOW(cudaMalloc(&block, 4));
    SHOW(cudaDeviceSynchronize());
}

}  // namespace

int main() {
    int devices = 0;
    if (cudaGetDeviceCount(&devices) != cudaSuccess) {
        std::fputs("there is no device\n", stderr);
        return 4;
    }
    for (void (*step)() : {set_up, errors, memory, copies, kernels, streams, graphs, mistakes_in_captures, fault}) {
        step();
    }
}
