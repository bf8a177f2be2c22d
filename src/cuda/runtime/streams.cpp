#include "cuda/runtime/calls.hpp"

using namespace assay;
using namespace assay::cudart;

struct CUstream_st {
    Stream stream;
    unsigned flags = 0;
};

struct CUevent_st {
    Event event;
};

namespace {

bool is_built_in(cudaStream_t stream) {
    return stream == nullptr || stream == cudaStreamLegacy || stream == cudaStreamPerThread;
}

Event event_of(cudaEvent_t event) {
    runtime();
    return Handles<CUevent_st>::all().find(event)->event;
}

cudaError_t readiness(bool is_done) {
    return is_done ? cudaSuccess : cudaErrorNotReady;
}

}  // namespace

Stream cudart::stream_of(cudaStream_t stream) {
    const Runtime& device = runtime();
    if (stream == cudaStreamPerThread) {
        thread_local const Stream own = device.make_stream();
        return own;
    }
    return is_built_in(stream) ? device.default_stream() : Handles<CUstream_st>::all().find(stream)->stream;
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
    return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
    return call([&] {
        require_flags(flags, cudaStreamNonBlocking);
        cudaStream_t& result = given(stream);
        const CUstream_st made{runtime().make_stream({.non_blocking = flags == cudaStreamNonBlocking}), flags};
        result = Handles<CUstream_st>::all().add(std::make_shared<CUstream_st>(made));
    });
}

// CUDA clamps a priority to the device's range, and this one has a single level.
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int /*priority*/) {
    return cudaStreamCreateWithFlags(stream, flags);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
    for (int* end : {least, greatest}) {
        if (end != nullptr) {
            *end = 0;
        }
    }
    return cudaSuccess;
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
    return call([&] { given(flags) = is_built_in(stream) ? 0 : Handles<CUstream_st>::all().find(stream)->flags; });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    return call([&] { Handles<CUstream_st>::all().remove(stream); });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    return call([&] { stream_of(stream).synchronize(); });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
    return call([&] { return readiness(stream_of(stream).is_done()); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
    return call([&] {
        require_flags(flags, cudaEventWaitDefault);
        stream_of(stream).wait(event_of(event));
    });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
    return call([&] { stream_of(stream).call([checked = &given(function), data] { checked(data); }); });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
    return cudaEventCreateWithFlags(event, cudaEventDefault);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
    return call([&] {
        require_flags(flags, cudaEventBlockingSync | cudaEventDisableTiming);
        cudaEvent_t& result = given(event);
        const CUevent_st made{runtime().make_event({.timed = (flags & cudaEventDisableTiming) == 0})};
        result = Handles<CUevent_st>::all().add(std::make_shared<CUevent_st>(made));
    });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    return call([&] { Handles<CUevent_st>::all().remove(event); });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    return cudaEventRecordWithFlags(event, stream);
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
    return call([&] {
        require_flags(flags, cudaEventRecordDefault);
        stream_of(stream).record(event_of(event));
    });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
    return call([&] { return readiness(event_of(event).is_done()); });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    return call([&] { event_of(event).synchronize(); });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
    return call([&] {
        const std::optional<Seconds> time = event_of(end).since(event_of(start));
        if (time) {
            given(milliseconds) = std::chrono::duration<float, std::milli>(*time).count();
        }
        return readiness(time.has_value());
    });
}
