#include <atomic>
#include <chrono>
#include <thread>

#include "calls.hpp"

/// Holds a stream until it is opened, or for two seconds.
struct Gate {
    explicit Gate(cudaStream_t stream) {
        DO(cudaLaunchHostFunc(
            stream,
            [](void* self) {
                for (int tries = 0; tries < 2000 && !static_cast<Gate*>(self)->is_open; ++tries) {
                    std::this_thread::sleep_for(std::chrono::milliseconds(1));
                }
            },
            this));
    }
    ~Gate() {
        is_open = true;
        DO(cudaDeviceSynchronize());
    }

    std::atomic<bool> is_open = false;
};

PART(streams) {
    cudaStream_t blocking = new_stream(0), apart = nullptr;
    int priority = 0;
    unsigned flags = 0;
    SHOW(cudaStreamCreateWithFlags(&apart, 8));
    DO(cudaStreamCreateWithPriority(&apart, cudaStreamNonBlocking, -100));
    DO(cudaStreamGetPriority(apart, &priority));
    DO(cudaStreamGetFlags(apart, &flags));
    std::printf("%d %u\n", priority, flags);
    SHOW(cudaStreamDestroy(nullptr));
    SHOW(cudaStreamDestroy(cudaStreamPerThread));
    cudaEvent_t event = new_event();
    {
        const Gate gate(nullptr);
        for (cudaStream_t stream : {blocking, cudaStreamPerThread}) {
            DO(cudaEventRecord(event, stream));
            SHOW(cudaEventQuery(event));
        }
        SHOW(cudaGetLastError());
        SHOW(cudaStreamSynchronize(apart));
        DO(cudaStreamWaitEvent(apart, event));
        DO(cudaLaunchHostFunc(
            apart, [](void*) {}, nullptr));
        SHOW(cudaStreamQuery(apart));
    }
    DO(cudaStreamAddCallback(
        apart,
        [](cudaStream_t stream, cudaError_t status, void* own) {
            std::printf("called back with %d, %d\n", status, stream == own);
        },
        apart, 0));
    DO(cudaStreamSynchronize(apart));
    SHOW(cudaStreamAddCallback(apart, nullptr, nullptr, 0));

    int* values = zeros(4);
    add_to<<<1, 1>>>(values + 3, 1);
    DO(cuStreamWriteValue32(blocking, address_of(values), 5, 0));
    DO(cuStreamWaitValue32(apart, address_of(values), 4, CU_STREAM_WAIT_VALUE_GEQ));
    add_to<<<1, 2, 0, apart>>>(values, 1);
    show_words(values, 4);
}

PART(events) {
    cudaEvent_t start = new_event(), end = new_event(), untimed = new_event(cudaEventDisableTiming);
    float time = 0;
    int* values = zeros(1);
    SHOW(cudaEventCreateWithFlags(&end, 64));
    SHOW(cudaEventCreateWithFlags(&end, cudaEventInterprocess));
    SHOW(cudaEventQuery(start));
    SHOW(cudaEventElapsedTime(&time, start, end));
    DO(cudaEventRecord(start));
    {
        const Gate gate(nullptr);
        DO(cudaEventRecord(end));
        SHOW(cudaEventElapsedTime(&time, start, end));
    }
    add_to<<<1, 1>>>(values, 1);
    DO(cudaEventRecord(end));
    DO(cudaEventRecord(untimed));
    DO(cudaEventSynchronize(untimed));
    SHOW(cudaEventElapsedTime(&time, start, untimed));
    DO(cudaEventElapsedTime(&time, start, end));
    SHOW(time > 0);
    DO(cudaEventElapsedTime(&time, end, start));
    SHOW(time < 0);
    SHOW(cudaEventRecord(nullptr));
    SHOW(cudaEventRecordWithFlags(end, nullptr, cudaEventRecordExternal));
}
