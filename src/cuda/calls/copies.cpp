#include <memory>
#include <type_traits>

#include "cuda/calls/copy_forms.hpp"
#include "cuda/calls/export.hpp"
#include "cuda/state/stream.hpp"

namespace assay::libcuda {
namespace {

/// The two calls that each form of copy or fill has.
template <auto make>
struct Transfer;

template <typename Made, typename... Arguments, Made (*make)(Arguments...)>
struct Transfer<make> {
    static void in_order(Arguments... arguments, const Stream* stream) {
        stream_at(stream)->submit(make(arguments...));
    }

    /// As in CUDA, the host does not wait for a fill of the device's memory.
    static void at_once(Arguments... arguments) {
        const std::shared_ptr<Stream> stream = stream_at(nullptr);
        const Made work = make(arguments...);
        stream->submit(work);
        if constexpr (std::is_same_v<Made, Fill>) {
            if (!device().allocations.at_host(work.to)) {
                return;
            }
        }
        stream->synchronize();
    }
};

template <CopyKind kind>
Copy copy_of_kind(uint64_t to, uint64_t from, size_t bytes) {
    return copy_of_bytes(to, from, bytes, kind);
}

Copy copy_between_devices(uint64_t to, int to_number, uint64_t from, int from_number, size_t bytes) {
    require_device(to_number);
    require_device(from_number);
    return copy_of_bytes(to, from, bytes, CopyKind::device_to_device);
}

Copy copy_between_contexts(uint64_t to, const Context* /*to_context*/, uint64_t from, const Context* /*from_context*/,
                           size_t bytes) {
    return copy_of_bytes(to, from, bytes, CopyKind::device_to_device);
}

void copy_several(const uint64_t* to, const uint64_t* from, const size_t* bytes, size_t count, const void* /*hints*/,
                  const size_t* /*first_of_hints*/, size_t /*hint_count*/, const Stream* stream) {
    for (size_t index = 0; index < count; ++index) {
        stream_at(stream)->submit(copy_of_bytes(given(to, count)[index], given(from, count)[index],
                                                given(bytes, count)[index], CopyKind::inferred));
    }
}

template <typename Element>
Fill fill_of_rows(uint64_t to, size_t pitch, Element value, size_t columns, size_t rows) {
    return {to, pitch, value, sizeof value, columns, rows};
}

template <typename Element>
Fill fill_of_elements(uint64_t to, Element value, size_t count) {
    return fill_of_rows(to, 0, value, count, 1);
}

// The runtime takes its byte in an int.
Fill fill_of_byte_rows(uint64_t to, size_t pitch, int value, size_t row_bytes, size_t rows) {
    return fill_of_rows(to, pitch, static_cast<uint8_t>(value), row_bytes, rows);
}

Fill fill_of_bytes(uint64_t to, int value, size_t bytes) {
    return fill_of_byte_rows(to, 0, value, bytes, 1);
}

void fill_box(PitchedPointer box, int value, BoxSize size, const Stream* stream) {
    for (size_t layer = 0; layer < size.layers; ++layer) {
        stream_at(stream)->submit(
            fill_of_byte_rows(box.address + layer * box.rows * box.pitch, box.pitch, value, size.row_bytes, size.rows));
    }
}

void fill_box_at_once(PitchedPointer box, int value, BoxSize size) {
    fill_box(box, value, size, nullptr);
    stream_at(nullptr)->synchronize();
}

}  // namespace

#define ASSAY_TRANSFER(library, name, name_in_order, make) \
    ASSAY_CALL(library, name, Transfer<make>::at_once);    \
    ASSAY_CALL(library, name_in_order, Transfer<make>::in_order)

ASSAY_TRANSFER(driver, cuMemcpy, cuMemcpyAsync, copy_of_kind<CopyKind::inferred>);
ASSAY_TRANSFER(driver, cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, copy_of_kind<CopyKind::host_to_device>);
ASSAY_TRANSFER(driver, cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, copy_of_kind<CopyKind::device_to_host>);
ASSAY_TRANSFER(driver, cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, copy_of_kind<CopyKind::device_to_device>);
ASSAY_TRANSFER(driver, cuMemcpyPeer, cuMemcpyPeerAsync, copy_between_contexts);
ASSAY_TRANSFER(driver, cuMemcpy2D_v2, cuMemcpy2DAsync_v2, copy_of_flat);
ASSAY_DRIVER(cuMemcpy2DUnaligned_v2, Transfer<copy_of_flat>::at_once);
ASSAY_TRANSFER(driver, cuMemcpy3D_v2, cuMemcpy3DAsync_v2, copy_as_given);
ASSAY_TRANSFER(driver, cuMemcpy3DPeer, cuMemcpy3DPeerAsync, copy_as_given);
ASSAY_TRANSFER(runtime, cudaMemcpy, cudaMemcpyAsync, copy_of_bytes);
ASSAY_TRANSFER(runtime, cudaMemcpy2D, cudaMemcpy2DAsync, copy_of_rows);
ASSAY_TRANSFER(runtime, cudaMemcpy3D, cudaMemcpy3DAsync, copy_of_box);
ASSAY_TRANSFER(runtime, cudaMemcpyPeer, cudaMemcpyPeerAsync, copy_between_devices);
ASSAY_TRANSFER(runtime, cudaMemcpyToSymbol, cudaMemcpyToSymbolAsync, copy_to_symbol);
ASSAY_TRANSFER(runtime, cudaMemcpyFromSymbol, cudaMemcpyFromSymbolAsync, copy_from_symbol);
ASSAY_BOTH(cuMemcpyBatchAsync_v2, cudaMemcpyBatchAsync, copy_several);
ASSAY_RUNTIME(cudaMemcpyBatchAsync_in_12, [] { unsupported("assay has this call only in the form of CUDA 13"); });

ASSAY_TRANSFER(driver, cuMemsetD8_v2, cuMemsetD8Async, fill_of_elements<uint8_t>);
ASSAY_TRANSFER(driver, cuMemsetD16_v2, cuMemsetD16Async, fill_of_elements<uint16_t>);
ASSAY_TRANSFER(driver, cuMemsetD32_v2, cuMemsetD32Async, fill_of_elements<uint32_t>);
ASSAY_TRANSFER(driver, cuMemsetD2D8_v2, cuMemsetD2D8Async, fill_of_rows<uint8_t>);
ASSAY_TRANSFER(driver, cuMemsetD2D16_v2, cuMemsetD2D16Async, fill_of_rows<uint16_t>);
ASSAY_TRANSFER(driver, cuMemsetD2D32_v2, cuMemsetD2D32Async, fill_of_rows<uint32_t>);
ASSAY_TRANSFER(runtime, cudaMemset, cudaMemsetAsync, fill_of_bytes);
ASSAY_TRANSFER(runtime, cudaMemset2D, cudaMemset2DAsync, fill_of_byte_rows);
ASSAY_RUNTIME(cudaMemset3D, fill_box_at_once);
ASSAY_RUNTIME(cudaMemset3DAsync, fill_box);

}  // namespace assay::libcuda
