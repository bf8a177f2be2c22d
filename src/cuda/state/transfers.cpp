#include "cuda/state/transfers.hpp"

#include <algorithm>
#include <cstring>
#include <optional>

#include "cuda/state/device.hpp"
#include "cuda/state/emulation.hpp"
#include "runtime/library_work.hpp"
#include "support/bits.hpp"

namespace assay::libcuda {
namespace {

/// Addresses are unified, so the type only refuses ordinary memory where the device's is promised.
CopyCall::End locate(uint64_t address, MemoryType type, size_t pitch, Extent extent) {
    using model::AddressSpace;
    const Allocations& allocations = device().allocations;
    const std::optional<Allocations::Entry> entry = allocations.at_device(address);
    if (entry && entry->host != nullptr) {
        return allocations.locate(entry->host + (address - entry->device.address), pitch, extent);
    }
    const bool is_the_models =
        is_emulated && address >= AddressSpace::first_window && address < AddressSpace::end_of_bases;
    return entry || type == MemoryType::device || is_the_models
               ? allocations.locate(DevicePointer{address}, pitch, extent)
               : allocations.locate(reinterpret_cast<const void*>(address), pitch, extent);
}

CopyCall::End locate_layer(const Copy& copy, const Copy::End& end, size_t layer) {
    if (end.type == MemoryType::array) {
        unsupported("assay lacks CUDA's arrays, which are for textures and surfaces");
    }
    const bool is_one_row = copy.rows == 1 && copy.layers == 1 && end.y == 0 && end.z == 0;
    const bool has_layers = copy.layers > 1 || end.z != 0;
    if (end.type < MemoryType::host || end.type > MemoryType::unified ||
        (has_layers && end.y + copy.rows > end.rows_per_layer) ||
        (!is_one_row && copy.row_bytes <= end.pitch && end.x_bytes > end.pitch - copy.row_bytes)) {
        bad_input("the copy leaves the rows or layers of one of its ends, or has no type of memory for it");
    }
    const uint64_t row = (end.z + layer) * end.rows_per_layer + end.y;
    return locate(end.start() + row * end.pitch + end.x_bytes, end.type, is_one_row ? copy.row_bytes : end.pitch,
                  {copy.row_bytes, copy.rows});
}

void fill_elements(const Fill& fill) {
    for (size_t row = 0; row < fill.rows; ++row) {
        std::byte* const start = model_memory()->reach(fill.to + row * fill.pitch, fill.columns * fill.element_bytes);
        if (fill.element_bytes == sizeof(uint16_t)) {
            std::fill_n(reinterpret_cast<uint16_t*>(start), fill.columns, static_cast<uint16_t>(fill.value));
        } else {
            std::fill_n(reinterpret_cast<uint32_t*>(start), fill.columns, fill.value);
        }
    }
}

}  // namespace

std::vector<Command> commands_of(const Copy& copy) {
    std::vector<Command> commands;
    for (size_t layer = 0; layer < copy.layers && copy.rows != 0 && copy.row_bytes != 0; ++layer) {
        commands.emplace_back(CopyCall{
            locate_layer(copy, copy.to, layer), locate_layer(copy, copy.from, layer), {copy.row_bytes, copy.rows}});
    }
    return commands;
}

std::vector<Command> commands_of(const Fill& fill) {
    if (fill.rows == 0 || fill.columns == 0) {
        return {};
    }
    const size_t bytes = fill.element_bytes;
    const Extent extent{fill.columns * bytes, fill.rows};
    const size_t pitch = fill.rows == 1 ? extent.row_bytes : fill.pitch;
    if ((bytes != 1 && bytes != 2 && bytes != 4) || fill.columns > SIZE_MAX / bytes || fill.to % bytes != 0 ||
        pitch % bytes != 0 || pitch < extent.row_bytes) {
        bad_input("the fill is not of whole elements of 1, 2 or 4 bytes, or its rows overlap");
    }
    const uint64_t to = device().allocations.locate(DevicePointer{fill.to}, pitch, extent).address;
    if (bytes == 1) {
        return {FillCall{to, pitch, static_cast<uint8_t>(fill.value), extent}};
    }
    require_emulation("a fill of elements that are wider than a byte");
    return {HostCall(LibraryWork{[=] {
        fill_elements(fill);
        return std::vector<ReachedRows>{{fill.to, pitch, extent, true}};
    }})};
}

}  // namespace assay::libcuda
