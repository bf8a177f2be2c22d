#include "backend/vulkan/memory.hpp"

#include <bit>

#include "runtime/launch.hpp"
#include "support/bits.hpp"
#include "support/text.hpp"

namespace assay::vulkan {

uint32_t Memory::type_for(uint32_t allowed, bool on_host) const {
    constexpr VkMemoryPropertyFlags reachable =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    const VkMemoryPropertyFlags best = on_host ? reachable | VK_MEMORY_PROPERTY_HOST_CACHED_BIT
                                               : VkMemoryPropertyFlags{VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT};
    for (const VkMemoryPropertyFlags wanted : {best, on_host ? reachable : 0}) {
        for (uint32_t type = 0; type < types_.memoryTypeCount; ++type) {
            if (bit_field(allowed, type, 1) != 0 && (types_.memoryTypes[type].propertyFlags & wanted) == wanted) {
                return type;
            }
        }
    }
    unsupported("the Vulkan device has no memory that suits");
}

std::unique_ptr<Allocation> Memory::make(size_t bytes, bool on_host, std::span<std::byte> pages) const {
    constexpr auto host_pages = VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT;
    const Api& api = context_.api;
    if (bytes > context_.abilities.properties_11.maxMemoryAllocationSize - buffer_alignment) {
        fail(Status::out_of_memory, "{} are more than the device gives in one piece", counted(bytes, "byte"));
    }
    const VkExternalMemoryBufferCreateInfo external{.sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO,
                                                    .handleTypes = host_pages};
    const VkBufferCreateInfo settings{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                      .pNext = pages.empty() ? nullptr : &external,
                                      .size = pages.empty() ? bytes + buffer_alignment : pages.size(),
                                      .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                                               VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                                               VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
    auto made = std::make_unique<Allocation>();
    made->buffer = {context_, api.vkCreateBuffer, api.vkDestroyBuffer, settings, "make a buffer"};
    VkMemoryRequirements needs{};
    api.vkGetBufferMemoryRequirements(context_.device, made->buffer.get(), &needs);
    if (!pages.empty()) {
        VkMemoryHostPointerPropertiesEXT suited{VK_STRUCTURE_TYPE_MEMORY_HOST_POINTER_PROPERTIES_EXT};
        check(api.vkGetMemoryHostPointerPropertiesEXT(context_.device, host_pages, pages.data(), &suited),
              "map the host's memory");
        needs.memoryTypeBits &= suited.memoryTypeBits;
    }
    const VkImportMemoryHostPointerInfoEXT imported{.sType = VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT,
                                                    .handleType = host_pages,
                                                    .pHostPointer = pages.data()};
    const VkMemoryAllocateFlagsInfo flags{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                          .pNext = pages.empty() ? nullptr : &imported,
                                          .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    const VkMemoryAllocateInfo request{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, needs.size,
                                       type_for(needs.memoryTypeBits, on_host)};
    made->memory = {context_, api.vkAllocateMemory, api.vkFreeMemory, request, "allocate"};
    check(api.vkBindBufferMemory(context_.device, made->buffer.get(), made->memory.get(), 0), "bind memory");

    const VkBufferDeviceAddressInfo question{.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                             .buffer = made->buffer.get()};
    made->base = api.vkGetBufferDeviceAddress(context_.device, &question);
    made->span = {round_up(made->base, buffer_alignment), bytes};
    if (void* start = nullptr; on_host && pages.empty()) {
        check(api.vkMapMemory(context_.device, made->memory.get(), 0, VK_WHOLE_SIZE, 0, &start), "map memory");
        made->host = static_cast<std::byte*>(start) + (made->span.address - made->base);
    }
    return made;
}

const Allocation& Memory::keep(std::unique_ptr<Allocation> allocation) {
    const std::lock_guard lock(mutex_);
    if (allocation->host != nullptr) {
        by_host_[allocation->host] = allocation->span;
    }
    const DeviceAddress address = allocation->span.address;
    return *(by_address_[address] = std::move(allocation));
}

const Allocation& Memory::allocate(size_t bytes, bool on_host) {
    return keep(make(bytes, on_host));
}

DeviceAddress Memory::import(std::span<std::byte> host) {
    if (!context_.abilities.has(VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME)) {
        unsupported(
            "the device lacks VK_EXT_external_memory_host, and so cannot pin memory; allocate pinned memory instead");
    }
    const size_t page = context_.abilities.host_memory.minImportedHostPointerAlignment;
    const size_t lead = reinterpret_cast<uintptr_t>(host.data()) % page;
    std::unique_ptr<Allocation> made =
        make(host.size(), true, {host.data() - lead, round_up(lead + host.size(), page)});
    made->span.address = made->base + lead;
    made->host = host.data();
    return keep(std::move(made)).span.address;
}

void Memory::free(DeviceAddress address) noexcept {
    const std::lock_guard lock(mutex_);
    if (const auto found = by_address_.extract(address)) {
        by_host_.erase(found.mapped()->host);
    }
}

std::optional<Place> Memory::find(DeviceAddress address) const {
    const std::lock_guard lock(mutex_);
    const auto after = by_address_.upper_bound(address);
    if (after == by_address_.begin()) {
        return std::nullopt;
    }
    const auto& [start, allocation] = *std::prev(after);
    if (address - start >= allocation->span.bytes) {
        return std::nullopt;
    }
    return Place{allocation, address - allocation->base, allocation->span.bytes - (address - start)};
}

std::optional<DeviceAddress> Memory::address_of(const void* host) const {
    const auto* const place = static_cast<const std::byte*>(host);
    const std::lock_guard lock(mutex_);
    const auto after = by_host_.upper_bound(place);
    if (after == by_host_.begin() || place >= std::prev(after)->first + std::prev(after)->second.bytes) {
        return std::nullopt;
    }
    return std::prev(after)->second.address + (place - std::prev(after)->first);
}

std::shared_ptr<const Allocation> Memory::staging(size_t bytes) {
    constexpr size_t least_bytes = size_t{64} << 10;
    constexpr size_t most_spare = 16;
    const size_t size = std::bit_ceil(std::max(bytes, least_bytes));
    std::unique_lock lock(mutex_);
    auto spare = spare_.extract(size);
    lock.unlock();
    const auto give_back = [this](Allocation* used) {
        std::unique_ptr<Allocation> owned(used);
        if (const std::lock_guard own_lock(mutex_); spare_.size() < most_spare) {
            spare_.emplace(used->span.bytes, std::move(owned));
        }
    };
    return {(spare ? std::move(spare.mapped()) : make(size, true)).release(), give_back};
}

}  // namespace assay::vulkan
