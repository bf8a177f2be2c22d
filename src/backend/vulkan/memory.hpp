#pragma once

#include "backend/vulkan/context.hpp"

namespace assay::vulkan {

/// A buffer with memory of its own.
struct Allocation {
    Owned<VkDeviceMemory> memory;
    Owned<VkBuffer> buffer;
    DeviceAddress base = 0;     ///< Of the buffer.
    DeviceSpan span;            ///< The part that was asked for.
    std::byte* host = nullptr;  ///< Of that part, if the host reaches it.
};

/// A place in a buffer. It keeps the buffer alive.
struct Place {
    std::shared_ptr<const Allocation> allocation;
    VkDeviceSize offset = 0;
    VkDeviceSize bytes_left = 0;

    [[nodiscard]] VkBuffer buffer() const { return allocation->buffer.get(); }
};

/// A device's allocations, by address. Threads may share it.
class Memory {
public:
    explicit Memory(const Context& context) : context_(context), types_(context.memory().first) {}

    const Allocation& allocate(size_t bytes, bool on_host);

    /// Throws an Error where the driver cannot take the host's memory.
    DeviceAddress import(std::span<std::byte> host);

    void free(DeviceAddress address) noexcept;

    /// Nothing for an address in no allocation.
    [[nodiscard]] std::optional<Place> find(DeviceAddress address) const;
    [[nodiscard]] std::optional<DeviceAddress> address_of(const void* host) const;

    /// The host's memory for a copy. It comes back here when its last owner goes.
    std::shared_ptr<const Allocation> staging(size_t bytes);

private:
    /// `pages` is empty unless they are to be imported.
    std::unique_ptr<Allocation> make(size_t bytes, bool on_host, std::span<std::byte> pages = {}) const;
    [[nodiscard]] uint32_t type_for(uint32_t allowed, bool on_host) const;
    const Allocation& keep(std::unique_ptr<Allocation> allocation);

    const Context& context_;
    VkPhysicalDeviceMemoryProperties types_;
    mutable std::mutex mutex_;
    std::map<DeviceAddress, std::shared_ptr<const Allocation>> by_address_;
    std::map<const std::byte*, DeviceSpan> by_host_;
    std::multimap<size_t, std::unique_ptr<Allocation>> spare_;
};

}  // namespace assay::vulkan
