#include <cstring>
#include <memory>
#include <optional>
#include <utility>

#include "cuda/calls/export.hpp"
#include "cuda/calls/layouts.hpp"
#include "cuda/state/memory.hpp"
#include "cuda/state/transfers.hpp"

namespace assay::libcuda {
namespace {

/// What is known of an address. Variables and mapped ranges have no Allocation.
struct PointerFacts {
    explicit PointerFacts(uint64_t asked)
        : address(asked), entry(device().allocations.at_host(asked)), allocation(allocation_at(asked)) {
        entry = entry ? entry : device().allocations.at_device(asked);
    }

    [[nodiscard]] bool is_managed() const { return allocation && allocation->kind == Allocation::Kind::managed; }
    [[nodiscard]] bool is_pinned() const { return entry && entry->host != nullptr && !is_managed(); }
    [[nodiscard]] uint64_t start() const {
        return entry->host == nullptr ? entry->device.address : reinterpret_cast<uintptr_t>(entry->host);
    }
    [[nodiscard]] uint64_t on_device() const { return entry->device.address + (address - start()); }
    [[nodiscard]] uint64_t on_host() const { return entry->host == nullptr ? 0 : address; }

    uint64_t address;
    std::optional<Allocations::Entry> entry;
    std::shared_ptr<Allocation> allocation;
};

constexpr int no_device_number = -2;

/// CUpointer_attribute
enum class PointerAttribute {
    context = 1,
    memory_type,
    device_pointer,
    host_pointer,
    synchronises = 6,
    buffer_id,
    is_managed,
    device_number,
    can_be_shared,
    start,
    bytes,
    is_mapped,
    handle_types,
    reaches_the_network,
    access,
    pool,
};

/// With the bytes that it has.
std::pair<uint64_t, size_t> attribute_of(const PointerFacts& facts, PointerAttribute attribute) {
    const auto wide = [](uint64_t value) { return std::pair(value, sizeof(uint64_t)); };
    const auto narrow = [](uint64_t value) { return std::pair(value, sizeof(uint32_t)); };
    const Allocation none{.context = &primary_context(), .id = facts.start()};
    const Allocation& allocation = facts.allocation ? *facts.allocation : none;
    switch (attribute) {
        case PointerAttribute::context: return wide(reinterpret_cast<uintptr_t>(allocation.context));
        case PointerAttribute::memory_type:
            return narrow(static_cast<int>(facts.is_pinned() ? MemoryType::host : MemoryType::device));
        case PointerAttribute::device_pointer: return wide(facts.on_device());
        case PointerAttribute::host_pointer: return wide(facts.on_host());
        case PointerAttribute::buffer_id: return wide(allocation.id);
        case PointerAttribute::is_managed: return narrow(facts.is_managed() ? 1 : 0);
        case PointerAttribute::start: return wide(facts.start());
        case PointerAttribute::bytes: return wide(facts.entry->device.bytes);
        case PointerAttribute::is_mapped: return narrow(1);
        case PointerAttribute::access: return narrow(Access::read_and_write);
        case PointerAttribute::pool: return wide(reinterpret_cast<uintptr_t>(allocation.pool.get()));
        case PointerAttribute::handle_types: return wide(0);
        case PointerAttribute::synchronises:
        case PointerAttribute::device_number:
        case PointerAttribute::can_be_shared:
        case PointerAttribute::reaches_the_network: return narrow(0);
    }
    unsupported("assay lacks attribute {} of CUpointer_attribute", static_cast<int>(attribute));
}

void get_pointer_attribute(char* place, PointerAttribute attribute, uint64_t address) {
    const PointerFacts facts(address);
    if (!facts.entry || (attribute == PointerAttribute::host_pointer && facts.on_host() == 0)) {
        bad_input("address {:#x} is in no memory that has this attribute", address);
    }
    const auto [value, bytes] = attribute_of(facts, attribute);
    std::memcpy(&given(place), &value, bytes);
}

/// An address that is not CUDA's gives zeros.
void get_pointer_attributes(unsigned count, const PointerAttribute* attributes, char** places, uint64_t address) {
    PointerFacts facts(address);
    const bool is_known = facts.entry.has_value();
    facts.entry = facts.entry.value_or(Allocations::Entry{});
    for (const PointerAttribute attribute : given(attributes, count)) {
        const auto [value, bytes] = attribute_of(facts, attribute);
        const int64_t otherwise = attribute == PointerAttribute::device_number ? no_device_number : 0;
        const uint64_t answer = is_known ? value : otherwise;
        std::memcpy(&given(given(places)), &answer, bytes);
        ++places;
    }
}

/// How cudaPointerAttributes starts.
struct PointerDescription {
    enum Type { unregistered, host, device, managed };

    Type type = unregistered;
    int device_number = 0;
    uint64_t on_device = 0;
    uint64_t on_host = 0;
};

void describe_pointer(PointerDescription* description, uint64_t address) {
    context();
    const PointerFacts facts(address);
    const auto device_or_host = facts.is_pinned() ? PointerDescription::host : PointerDescription::device;
    given(description) = facts.entry
                             ? PointerDescription{facts.is_managed() ? PointerDescription::managed : device_or_host, 0,
                                                  facts.on_device(), facts.on_host()}
                             : PointerDescription{.device_number = no_device_number, .on_host = address};
}

void get_address_range(uint64_t* start, size_t* bytes, uint64_t address) {
    context();
    const PointerFacts facts(address);
    if (!facts.entry) {
        refuse(Code::not_found, "address {:#x} is in no allocation", address);
    }
    offer(start, facts.start());
    offer(bytes, facts.entry->device.bytes);
}

PointerFacts pinned_at(uint64_t address) {
    context();
    PointerFacts facts(address);
    if (!facts.is_pinned() || !facts.allocation) {
        bad_input("address {:#x} is not in pinned memory", address);
    }
    return facts;
}

void get_device_pointer(uint64_t* on_device, uint64_t address, unsigned flags) {
    require_flags(flags, 0);
    given(on_device) = pinned_at(address).on_device();
}

}  // namespace

ASSAY_DRIVER(cuPointerGetAttribute, get_pointer_attribute);
ASSAY_DRIVER(cuPointerGetAttributes, get_pointer_attributes);
ASSAY_RUNTIME(cudaPointerGetAttributes, describe_pointer);
ASSAY_DRIVER(cuMemGetAddressRange_v2, get_address_range);
ASSAY_BOTH(cuMemHostGetDevicePointer_v2, cudaHostGetDevicePointer, get_device_pointer);
ASSAY_BOTH(cuMemHostGetFlags, cudaHostGetFlags,
           [](unsigned* flags, uint64_t address) { given(flags) = pinned_at(address).allocation->flags; });

}  // namespace assay::libcuda
