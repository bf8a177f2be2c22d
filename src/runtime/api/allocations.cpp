#include "runtime/api/allocations.hpp"

#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay {

void Allocations::add(Entry entry) {
    const std::lock_guard lock(mutex_);
    by_device_.emplace(entry.device.address, entry);
    if (entry.host != nullptr) {
        by_host_.emplace(reinterpret_cast<uintptr_t>(entry.host), entry);
    }
}

void Allocations::remove(Entry entry) noexcept {
    const std::lock_guard lock(mutex_);
    by_device_.erase(by_device_.find(entry.device.address));
    by_host_.erase(reinterpret_cast<uintptr_t>(entry.host));
}

std::optional<Allocations::Entry> Allocations::find(const Table& table, uint64_t address, size_t bytes) const {
    const std::lock_guard lock(mutex_);
    auto found = table.lower_bound(address + bytes);
    if (found == table.begin()) {
        return std::nullopt;
    }
    --found;
    return found->first + found->second.device.bytes > address ? std::optional(found->second) : std::nullopt;
}

std::optional<Allocations::Entry> Allocations::at_device(DeviceAddress address) const {
    return find(by_device_, address, 1);
}

std::optional<Allocations::Entry> Allocations::at_host(uintptr_t address, size_t bytes) const {
    return find(by_host_, address, bytes);
}

CopyCall::End Allocations::locate(CopySource place, size_t pitch, Extent extent) const {
    if (pitch < extent.row_bytes) {
        fail(Status::invalid_pitch, "a pitch of {} is less than a row's {}", pitch, counted(extent.row_bytes, "byte"));
    }
    const std::optional<Entry> entry = place.is_on_device ? at_device(place.address) : at_host(place.address);
    if (!entry && !place.is_on_device && place.address != 0) {
        return {place.address, CopyCall::Memory::ordinary, pitch};
    }
    if (!entry) {
        bad_input("address {:#x} is in no allocation; it may have been released", place.address);
    }
    const uint64_t start = place.is_on_device ? entry->device.address : reinterpret_cast<uintptr_t>(entry->host);
    const uint64_t offset = place.address - start;
    const uint128 reach = uint128{pitch} * (extent.rows - 1) + extent.row_bytes;
    if (offset + reach > entry->device.bytes) {
        bad_input("{} bytes from offset {} go past the end of an allocation of {}", reach, offset,
                  counted(entry->device.bytes, "byte"));
    }
    return {place.address, place.is_on_device ? CopyCall::Memory::device : CopyCall::Memory::pinned, pitch};
}

}  // namespace assay
