#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>

#include "cuda/calls/export.hpp"
#include "cuda/calls/layouts.hpp"
#include "cuda/state/card.hpp"
#include "cuda/state/handles.hpp"
#include "cuda/state/reservation.hpp"

namespace assay::libcuda {
namespace {

struct Reservations {
    std::mutex mutex;
    std::map<uint64_t, Reservation*> by_start;
};

Reservations& reservations() {
    static auto* const only = new Reservations;
    return *only;
}

void require_pages(uint64_t address, size_t bytes) {
    device();
    if (bytes == 0 || bytes % card::page_bytes != 0 || address % card::page_bytes != 0) {
        bad_input("the range is not made of whole pages of 2 MiB");
    }
}

/// Calls `visit` with the one that has the address.
template <typename Visit>
void with_reservation(uint64_t address, const Visit& visit) {
    const std::lock_guard lock(reservations().mutex);
    const auto after = reservations().by_start.upper_bound(address);
    Reservation* const found = after == reservations().by_start.begin() ? nullptr : std::prev(after)->second;
    if (found == nullptr || address - found->span().address >= found->span().bytes) {
        bad_input("address {:#x} is not reserved", address);
    }
    visit(*found);
}

void require_on_device(const MemoryProperties* properties) {
    if (given(properties).type != MemoryProperties::pinned) {
        bad_input("physical memory must be pinned");
    }
    if (properties->place.type != Location::on_device) {
        unsupported("assay maps only the device's memory");
    }
    require_device(properties->place.id);
}

void get_granularity(size_t* bytes, const MemoryProperties* properties) {
    require_on_device(properties);
    given(bytes) = card::page_bytes;
}

// The address that the caller would like is only a hint.
void reserve_addresses(uint64_t* address, size_t bytes, size_t alignment, uint64_t /*wish*/, uint64_t flags) {
    require_pages(0, bytes);
    require_flags(flags, 0);
    if (alignment != 0 && !std::has_single_bit(alignment)) {
        bad_input("an alignment must be a power of two");
    }
    uint64_t& result = given(address);
    const auto made = std::make_shared<Reservation>(bytes, std::max(alignment, card::page_bytes));
    const std::lock_guard lock(reservations().mutex);
    result = made->span().address;
    reservations().by_start[result] = Handles<Reservation>::add(made);
}

void free_addresses(uint64_t address, size_t bytes) {
    const std::lock_guard lock(reservations().mutex);
    const auto found = reservations().by_start.find(address);
    if (found == reservations().by_start.end() || found->second->span().bytes != bytes ||
        found->second->has_mappings()) {
        bad_input("the range is not a whole reservation, or is still mapped");
    }
    Handles<Reservation>::remove(reservations().by_start.extract(found).mapped());
}

std::shared_ptr<PhysicalMemory> physical_at(const PhysicalMemory* handle) {
    return Handles<PhysicalMemory>::find(handle, Code::invalid_value);
}

void create_physical(PhysicalMemory** handle, size_t bytes, const MemoryProperties* properties, uint64_t flags) {
    require_on_device(properties);
    require_pages(0, bytes);
    require_flags(flags, 0);
    const auto made = std::make_shared<PhysicalMemory>(bytes);
    std::memcpy(made->properties.data(), properties, made->properties.size());
    given(handle) = Handles<PhysicalMemory>::add(made);
}

void release_physical(const PhysicalMemory* handle) {
    if (--physical_at(handle)->references == 0) {
        Handles<PhysicalMemory>::remove(handle);
    }
}

void retain_physical(PhysicalMemory** handle, uint64_t address) {
    with_reservation(address, [&](const Reservation& reservation) {
        given(handle) = Handles<PhysicalMemory>::add(reservation.mapping_at(address).memory);
        ++(*handle)->references;
    });
}

void get_physical_properties(std::byte* properties, const PhysicalMemory* handle) {
    std::ranges::copy(physical_at(handle)->properties, &given(properties));
}

void map_physical(uint64_t address, size_t bytes, size_t offset, const PhysicalMemory* handle, uint64_t flags) {
    require_pages(address, bytes);
    require_flags(flags | offset, 0);
    with_reservation(address, [&](Reservation& reservation) {
        reservation.map({address, bytes}, physical_at(handle));
    });
}

void unmap_physical(uint64_t address, size_t bytes) {
    require_pages(address, bytes);
    with_reservation(address, [&](Reservation& reservation) { reservation.unmap({address, bytes}); });
}

constexpr std::array<int, 3> flags_of_access = {Access::none, Access::read, Access::read_and_write};

void set_access(uint64_t address, size_t bytes, const Access* accesses, size_t count) {
    require_pages(address, bytes);
    for (const Access& access : given(accesses, count)) {
        const auto* const found = std::ranges::find(flags_of_access, access.flags);
        if (access.place.type != Location::on_device || access.place.id != 0 || found == flags_of_access.end()) {
            bad_input("only device 0 can be given access, to read or to read and write");
        }
        with_reservation(address, [&](Reservation& reservation) {
            reservation.set_access({address, bytes}, static_cast<Reservation::Access>(found - flags_of_access.begin()));
        });
    }
}

void get_access(uint64_t* flags, const Location* /*place*/, uint64_t address) {
    with_reservation(address, [&](const Reservation& reservation) {
        given(flags) = flags_of_access[static_cast<size_t>(reservation.mapping_at(address).access)];
    });
}

}  // namespace

ASSAY_DRIVER(cuMemGetAllocationGranularity, get_granularity);
ASSAY_DRIVER(cuMemAddressReserve, reserve_addresses);
ASSAY_DRIVER(cuMemAddressFree, free_addresses);
ASSAY_DRIVER(cuMemCreate, create_physical);
ASSAY_DRIVER(cuMemRelease, release_physical);
ASSAY_DRIVER(cuMemRetainAllocationHandle, retain_physical);
ASSAY_DRIVER(cuMemGetAllocationPropertiesFromHandle, get_physical_properties);
ASSAY_DRIVER(cuMemMap, map_physical);
ASSAY_DRIVER(cuMemUnmap, unmap_physical);
ASSAY_DRIVER(cuMemSetAccess, set_access);
ASSAY_DRIVER(cuMemGetAccess, get_access);

}  // namespace assay::libcuda
