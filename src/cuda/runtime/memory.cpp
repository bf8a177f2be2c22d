#include "cuda/runtime/calls.hpp"
#include "support/bits.hpp"

using namespace assay;
using namespace assay::cudart;

namespace {

struct Registration {
    HostMemory memory;
};

DevicePointer as_device(const void* pointer) {
    return {reinterpret_cast<uintptr_t>(pointer)};
}

void* as_plain(DevicePointer pointer) {
    return reinterpret_cast<void*>(pointer.address);
}

/// Addresses are unified, so the kind only refuses ordinary memory where the device's is promised.
CopyTarget locate(const void* pointer, bool must_be_on_device) {
    const DevicePointer address = as_device(pointer);
    if (must_be_on_device || (runtime().owns(address) && runtime().host_view(address) == nullptr)) {
        if (void* host = runtime().host_view(address)) {
            return host;
        }
        return address;
    }
    return const_cast<void*>(pointer);
}

cudaError_t then_wait(cudaError_t result) {
    return result == cudaSuccess ? cudaStreamSynchronize(nullptr) : result;
}

void refuse_in_capture(cudaStream_t stream) {
    if (stream_of(stream).capture_state() != Stream::CaptureState::none) {
        unsupported("a graph cannot allocate or free here; do it outside the capture");
    }
}

}  // namespace

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
    return call([&] {
        given(pointer) = nullptr;
        const auto memory = std::make_shared<DeviceMemory>(runtime().allocate(bytes));
        *pointer = as_plain(memory->pointer());
        if (bytes != 0) {
            Handles<DeviceMemory>::all().add(memory, *pointer);
        }
    });
}

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
    constexpr size_t row_alignment = 512;
    return call([&] {
        given(pitch) = round_up(width, row_alignment);
        const bool overflows = *pitch < width || uint128{*pitch} * height > SIZE_MAX;
        return cudaMalloc(pointer, overflows ? SIZE_MAX : *pitch * height);
    });
}

cudaError_t cudaMallocAsync(void** pointer, size_t bytes, cudaStream_t stream) {
    return call([&] {
        refuse_in_capture(stream);
        return cudaMalloc(pointer, bytes);
    });
}

cudaError_t cudaFree(void* pointer) {
    return call([&] {
        runtime();
        if (pointer != nullptr) {
            Handles<DeviceMemory>::all().remove(pointer, cudaErrorInvalidValue);
        }
    });
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
    return call([&] {
        refuse_in_capture(stream);
        return cudaFree(pointer);
    });
}

cudaError_t cudaMallocHost(void** pointer, size_t bytes) {
    return cudaHostAlloc(pointer, bytes, cudaHostAllocDefault);
}

cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned flags) {
    return call([&] {
        given(pointer) = nullptr;
        require_flags(flags, cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined);
        const auto memory = std::make_shared<HostMemory>(runtime().allocate_host(bytes));
        *pointer = memory->bytes().data();
        if (bytes != 0) {
            Handles<HostMemory>::all().add(memory, *pointer);
        }
    });
}

cudaError_t cudaFreeHost(void* pointer) {
    return call([&] {
        runtime();
        if (pointer != nullptr) {
            Handles<HostMemory>::all().remove(pointer, cudaErrorInvalidValue);
        }
    });
}

cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned flags) {
    return call([&] {
        require_flags(flags, cudaHostRegisterPortable | cudaHostRegisterMapped);
        const Registration registration{runtime().pin({static_cast<std::byte*>(pointer), bytes})};
        Handles<Registration>::all().add(std::make_shared<Registration>(registration), pointer);
    });
}

cudaError_t cudaHostUnregister(void* pointer) {
    return call([&] { Handles<Registration>::all().remove(pointer, cudaErrorHostMemoryNotRegistered); });
}

cudaError_t cudaHostGetDevicePointer(void** pointer, void* host, unsigned flags) {
    return call([&] {
        require_flags(flags, 0);
        const std::optional<DevicePointer> mapped = runtime().device_pointer(host);
        if (!mapped) {
            bad_input("{} is not in pinned memory", host);
        }
        given(pointer) = as_plain(*mapped);
    });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
    constexpr int no_device = -2;
    return call([&] {
        void* const plain = const_cast<void*>(pointer);
        if (const std::optional<DevicePointer> mapped = runtime().device_pointer(pointer)) {
            given(attributes) = {cudaMemoryTypeHost, 0, as_plain(*mapped), plain};
        } else if (runtime().owns(as_device(pointer))) {
            given(attributes) = {cudaMemoryTypeDevice, 0, plain, nullptr};
        } else {
            given(attributes) = {cudaMemoryTypeUnregistered, no_device, nullptr, plain};
        }
    });
}

cudaError_t cudaMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
    return call([&] {
        const MemoryUse use = runtime().memory_use();
        given(free_bytes) = use.free_bytes;
        given(total_bytes) = use.total_bytes;
    });
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
    return call([&] {
        if (kind > cudaMemcpyDefault) {
            refuse(cudaErrorInvalidMemcpyDirection, "the kind of the copy is none of cudaMemcpyKind");
        }
        const bool is_within_device = kind == cudaMemcpyDeviceToDevice;
        stream_of(stream).copy_2d(locate(to, is_within_device || kind == cudaMemcpyHostToDevice), to_pitch,
                                  locate(from, is_within_device || kind == cudaMemcpyDeviceToHost), from_pitch,
                                  {width, height});
    });
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                         cudaMemcpyKind kind) {
    return then_wait(cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind));
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
    return cudaMemcpy2DAsync(to, bytes, from, bytes, bytes, 1, kind, stream);
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
    return then_wait(cudaMemcpyAsync(to, from, bytes, kind));
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device, size_t bytes,
                                cudaStream_t stream) {
    return call([&] {
        require_device(to_device);
        require_device(from_device);
        return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream);
    });
}

cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device, size_t bytes) {
    return then_wait(cudaMemcpyPeerAsync(to, to_device, from, from_device, bytes));
}

cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream) {
    return call([&] { stream_of(stream).fill_2d(as_device(to), pitch, static_cast<uint8_t>(value), {width, height}); });
}

cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
    return then_wait(cudaMemset2DAsync(to, pitch, value, width, height));
}

cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
    return cudaMemset2DAsync(to, bytes, value, bytes, 1, stream);
}

cudaError_t cudaMemset(void* to, int value, size_t bytes) {
    return then_wait(cudaMemsetAsync(to, value, bytes));
}
