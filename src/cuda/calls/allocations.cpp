#include <algorithm>
#include <memory>

#include "cuda/calls/export.hpp"
#include "cuda/calls/layouts.hpp"
#include "cuda/state/stream_capture.hpp"
#include "support/bits.hpp"

namespace assay::libcuda {
namespace {

using Kind = Allocation::Kind;

constexpr unsigned mapped_flag = 2;

/// The runtime gives null for no bytes, and the driver an error.
void allocate_for_caller(uint64_t* address, size_t bytes, Kind kind, unsigned flags) {
    context();
    given(address) = 0;
    if (bytes == 0 && caller().library == Library::driver && kind != Kind::pinned) {
        bad_input("an allocation must have bytes");
    }
    if (bytes != 0) {
        const std::shared_ptr<Allocation> allocation = allocate(kind, bytes);
        allocation->flags = flags;
        allocation->is_of_capture = kind == Kind::device && keep_for_pytorchs_captures(allocation);
        if (!allocation->is_of_capture) {
            require_no_strict_capture();
        }
        *address = list(allocation);
    }
}

void allocate_on_device(uint64_t* address, size_t bytes) {
    allocate_for_caller(address, bytes, Kind::device, 0);
}

void allocate_rows(uint64_t* address, size_t* pitch, size_t row_bytes, size_t rows) {
    constexpr size_t row_alignment = 512;
    given(pitch) = round_up(row_bytes, row_alignment);
    const bool overflows = *pitch < row_bytes || uint128{*pitch} * rows > SIZE_MAX;
    allocate_on_device(address, overflows ? SIZE_MAX : *pitch * rows);
}

void allocate_rows_of_elements(uint64_t* address, size_t* pitch, size_t row_bytes, size_t rows,
                               unsigned element_bytes) {
    if (element_bytes != 4 && element_bytes != 8 && element_bytes != 16) {
        bad_input("an element must have 4, 8 or 16 bytes");
    }
    allocate_rows(address, pitch, row_bytes, rows);
}

void allocate_box(PitchedPointer* box, BoxSize size) {
    given(box) = {.row_bytes = size.row_bytes, .rows = size.rows};
    allocate_rows(&box->address, &box->pitch, size.row_bytes,
                  static_cast<size_t>(std::min<uint128>(uint128{size.rows} * size.layers, SIZE_MAX)));
}

void allocate_managed(uint64_t* address, size_t bytes, unsigned flags) {
    constexpr unsigned attached_globally = 1;
    constexpr unsigned attached_to_host = 2;
    require_emulation("managed memory");
    if (flags != attached_globally && flags != attached_to_host) {
        bad_input("managed memory is attached globally or to the host");
    }
    allocate_for_caller(address, bytes, Kind::managed, flags);
}

void allocate_pinned(uint64_t* address, size_t bytes, unsigned flags) {
    constexpr unsigned all_flags = 7;
    require_flags(flags, all_flags);
    allocate_for_caller(address, bytes, Kind::pinned, flags | mapped_flag);
}

void release(uint64_t address, std::initializer_list<Kind> kinds) {
    context();
    if (address == 0) {
        return;
    }
    const std::shared_ptr<Allocation> allocation = allocation_at(address);
    if (allocation && allocation->kind == Kind::device && keep_for_pytorchs_captures(allocation)) {
        unlist(address, kinds);
        return;
    }
    require_no_strict_capture();
    unlist(address, kinds);
    wait_on_host([] { device().backend->synchronize(); });
    finish_deferred_frees();
}

// PyTorch frees a tensor in a destructor, where an error would end the process. So it gets a fault from its next call.
void release_on_device(uint64_t address) {
    try {
        release(address, {Kind::device, Kind::managed});
    } catch (const Error& error) {
        if ((error.kind() != ErrorKind::fault && !has_faulted()) || !has_pytorch_without_its_cache()) {
            throw;
        }
    }
}

void register_memory(void* start, size_t bytes, unsigned flags) {
    constexpr unsigned all_flags = 15;
    context();
    require_flags(flags, all_flags);
    const std::shared_ptr<Allocation> there = allocation_at(reinterpret_cast<uintptr_t>(start));
    if (there && there->kind != Kind::registered) {
        bad_input("the memory is CUDA's own already");
    }
    const std::shared_ptr<Allocation> allocation = pin(start, bytes);
    allocation->flags = flags | mapped_flag;
    list(allocation);
}

void unregister_memory(uint64_t address) {
    context();
    if (!allocation_at(address)) {
        refuse(Code::not_registered, "the memory is not registered");
    }
    unlist(address, {Kind::registered});
}

void get_memory_use(size_t* free_bytes, size_t* total_bytes) {
    context();
    offer(free_bytes, memory_use().free_bytes);
    offer(total_bytes, memory_use().total_bytes);
}

// Managed memory is the host's, and kernels reach it there, so advice on where to keep it changes nothing.
void require_managed(uint64_t address, size_t bytes) {
    context();
    const std::shared_ptr<Allocation> allocation = allocation_at(address);
    if (!allocation || allocation->kind != Kind::managed ||
        bytes > allocation->bytes - (address - allocation->address)) {
        bad_input("the range is not within managed memory");
    }
}

void prefetch_to_device(uint64_t address, size_t bytes, int number, const Stream* stream) {
    constexpr int host = -1;
    require_device(number == host ? 0 : number);
    stream_at(stream);
    require_managed(address, bytes);
}

void prefetch(uint64_t address, size_t bytes, Location place, unsigned flags, const Stream* stream) {
    require_flags(flags, 0);
    prefetch_to_device(address, bytes, place.type == Location::on_device ? place.id : 0, stream);
}

void attach(const Stream* stream, uint64_t address, size_t bytes) {
    prefetch_to_device(address, bytes, 0, stream);
}

}  // namespace

ASSAY_BOTH(cuMemAlloc_v2, cudaMalloc, allocate_on_device);
ASSAY_DRIVER(cuMemAllocPitch_v2, allocate_rows_of_elements);
ASSAY_RUNTIME(cudaMallocPitch, allocate_rows);
ASSAY_RUNTIME(cudaMalloc3D, allocate_box);
ASSAY_BOTH(cuMemAllocManaged, cudaMallocManaged, allocate_managed);
ASSAY_BOTH(cuMemFree_v2, cudaFree, release_on_device);
ASSAY_BOTH(cuMemHostAlloc, cudaHostAlloc, allocate_pinned);
ASSAY_BOTH(cuMemAllocHost_v2, cudaMallocHost,
           [](uint64_t* address, size_t bytes) { allocate_pinned(address, bytes, 0); });
ASSAY_BOTH(cuMemFreeHost, cudaFreeHost, [](uint64_t address) { release(address, {Kind::pinned}); });
ASSAY_BOTH(cuMemHostRegister_v2, cudaHostRegister, register_memory);
ASSAY_DRIVER(cuMemHostRegister, register_memory);
ASSAY_BOTH(cuMemHostUnregister, cudaHostUnregister, unregister_memory);
ASSAY_BOTH(cuMemGetInfo_v2, cudaMemGetInfo, get_memory_use);
ASSAY_BOTH(cuMemAdvise, cudaMemAdvise, require_managed);
ASSAY_BOTH(cuMemAdvise_v2, cudaMemAdvise_v2, require_managed);
ASSAY_BOTH(cuMemPrefetchAsync, cudaMemPrefetchAsync_in_12, prefetch_to_device);
ASSAY_BOTH(cuMemPrefetchAsync_v2, cudaMemPrefetchAsync, prefetch);
ASSAY_RUNTIME(cudaMemPrefetchAsync_v2, prefetch);
ASSAY_BOTH(cuStreamAttachMemAsync, cudaStreamAttachMemAsync, attach);

}  // namespace assay::libcuda
