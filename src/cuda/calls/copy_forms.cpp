#include "cuda/calls/copy_forms.hpp"

#include <utility>

#include "cuda/state/registry.hpp"

namespace assay::libcuda {
namespace {

/// Where it goes to, and where it comes from.
std::pair<MemoryType, MemoryType> types_of(CopyKind kind) {
    using enum MemoryType;
    switch (kind) {
        case CopyKind::host_to_host: return {host, host};
        case CopyKind::host_to_device: return {device, host};
        case CopyKind::device_to_host: return {host, device};
        case CopyKind::device_to_device: return {device, device};
        case CopyKind::inferred: return {unified, unified};
    }
    refuse(Code::invalid_copy_direction, "the kind of the copy is none of cudaMemcpyKind");
}

uint64_t place_in_symbol(const void* symbol, size_t bytes, size_t offset, MemoryType type) {
    const DeviceSpan variable = registered_variable(symbol);
    if (type == MemoryType::host) {
        refuse(Code::invalid_copy_direction, "a symbol is on the device");
    }
    if (offset > variable.bytes || bytes > variable.bytes - offset) {
        bad_input("the copy goes past the end of the variable");
    }
    return variable.address + offset;
}

}  // namespace

Copy copy_of_rows(uint64_t to, size_t to_pitch, uint64_t from, size_t from_pitch, size_t row_bytes, size_t rows,
                  CopyKind kind) {
    const auto [to_type, from_type] = types_of(kind);
    return {Copy::End::at(from, from_type, from_pitch), Copy::End::at(to, to_type, to_pitch), row_bytes, rows};
}

Copy copy_of_bytes(uint64_t to, uint64_t from, size_t bytes, CopyKind kind) {
    return copy_of_rows(to, 0, from, 0, bytes, 1, kind);
}

Copy copy_to_symbol(const void* symbol, uint64_t from, size_t bytes, size_t offset, CopyKind kind) {
    return copy_of_bytes(place_in_symbol(symbol, bytes, offset, types_of(kind).first), from, bytes, kind);
}

Copy copy_from_symbol(uint64_t to, const void* symbol, size_t bytes, size_t offset, CopyKind kind) {
    return copy_of_bytes(to, place_in_symbol(symbol, bytes, offset, types_of(kind).second), bytes, kind);
}

Copy copy_of_flat(const FlatCopy* copy) {
    const auto end_of = [](const FlatCopy::End& end) {
        return Copy::End{.x_bytes = end.x_bytes,
                         .y = end.y,
                         .type = end.type,
                         .host = end.host,
                         .device = end.device,
                         .pitch = end.pitch};
    };
    return {end_of(given(copy).from), end_of(copy->to), copy->row_bytes, copy->rows};
}

Copy copy_of_box(const BoxCopy* copy) {
    const auto end_of = [](const BoxCopy::End& given_end, MemoryType type) {
        Copy::End end = Copy::End::at(given_end.memory.address, given_end.array == nullptr ? type : MemoryType::array,
                                      given_end.memory.pitch);
        end.x_bytes = given_end.corner.row_bytes;
        end.y = given_end.corner.rows;
        end.z = given_end.corner.layers;
        end.rows_per_layer = given_end.memory.rows;
        return end;
    };
    const auto [to_type, from_type] = types_of(given(copy).kind);
    return {end_of(copy->from, from_type), end_of(copy->to, to_type), copy->size.row_bytes, copy->size.rows,
            copy->size.layers};
}

Copy copy_as_given(const Copy* copy) {
    return given(copy);
}

BoxCopy as_box(const Copy& copy) {
    const auto end_of = [](const Copy::End& end) {
        return BoxCopy::End{
            nullptr, {end.x_bytes, end.y, end.z}, {end.start(), end.pitch, end.pitch, end.rows_per_layer}};
    };
    BoxCopy box{end_of(copy.from), end_of(copy.to), {copy.row_bytes, copy.rows, copy.layers}};
    for (const CopyKind kind :
         {CopyKind::host_to_host, CopyKind::host_to_device, CopyKind::device_to_host, CopyKind::device_to_device}) {
        box.kind = types_of(kind) == std::pair(copy.to.type, copy.from.type) ? kind : box.kind;
    }
    return box;
}

}  // namespace assay::libcuda
