#include "capture/driver_memory.hpp"

#include <algorithm>

#include "support/fail.hpp"
#include "support/platform.hpp"

namespace assay::capture {
namespace {

using namespace cuda;

constexpr uint64_t lowest_device_address = uint64_t{1} << 32;
constexpr uint64_t highest_user_address = uint64_t{1} << 56;

}  // namespace

// Under unified addressing the process reserves every address of the device, which rules out most data at once.
DriverMemory::DriverMemory() : mapped_(mapped_ranges()) {
    driver_.check(calls_.cuCtxGetDevice(&device_), "name the current device");
    std::erase_if(mapped_, [](const auto& range) {
        return range.second <= lowest_device_address || range.first > highest_user_address;
    });
}

DeviceSpan DriverMemory::plausible_addresses() {
    return mapped_.empty() ? DeviceSpan{}
                           : DeviceSpan{mapped_.front().first, mapped_.back().second - mapped_.front().first};
}

std::optional<DeviceSpan> DriverMemory::mapping_at(DeviceAddress address) const {
    Pointer base = 0;
    size_t bytes = 0;
    const bool is_found = calls_.cuMemGetAddressRange_v2(&base, &bytes, address) == 0 && address - base < bytes;
    return is_found ? std::optional(DeviceSpan{base, bytes}) : std::nullopt;
}

/// An allocator that grows its segments maps one piece after another, and an array may span several.
DeviceSpan DriverMemory::with_neighbours(DeviceSpan mapping, DeviceSpan reservation) const {
    uint64_t start = mapping.address;
    uint64_t end = mapping.address + mapping.bytes;
    for (std::optional<DeviceSpan> below; start > reservation.address && (below = mapping_at(start - 1));) {
        start = below->address;
    }
    for (std::optional<DeviceSpan> above; end < reservation.address + reservation.bytes && (above = mapping_at(end));) {
        end = above->address + above->bytes;
    }
    return {start, end - start};
}

std::optional<DeviceSpan> DriverMemory::allocation_at(DeviceAddress address) {
    constexpr size_t most_remembered = size_t{1} << 20;
    const auto range = std::ranges::upper_bound(mapped_, address, {}, [](const auto& entry) { return entry.second; });
    if (range == mapped_.end() || address < range->first || misses_.contains(address)) {
        return std::nullopt;
    }
    const std::optional<DeviceSpan> mapping = mapping_at(address);
    if (!mapping) {
        if (misses_.size() < most_remembered) {
            misses_.insert(address);
        }
        return std::nullopt;
    }
    unsigned type = 0;
    int owner = device_;
    DeviceSpan reservation = *mapping;
    int attributes[] = {pointer_attribute_memory_type, pointer_attribute_device_ordinal,
                        pointer_attribute_range_start_addr, pointer_attribute_range_size};
    void* values[] = {&type, &owner, &reservation.address, &reservation.bytes};
    calls_.cuPointerGetAttributes(std::size(attributes), attributes, values, address);
    if (type == memorytype_device && owner != device_) {
        unsupported("the launch reaches peer memory, on GPU {}", owner);
    }
    return with_neighbours(*mapping, reservation);
}

void DriverMemory::read(std::span<std::byte> to, DeviceAddress from) {
    driver_.check(driver_.cuMemcpyAsync(reinterpret_cast<Pointer>(to.data()), from, to.size(), nullptr),
                  "copy from the GPU");
    driver_.check(driver_.cuStreamSynchronize(nullptr), "copy from the GPU");
}

}  // namespace assay::capture
