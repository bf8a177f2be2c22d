#pragma once

#include <mutex>

#include "backend/vulkan/abilities.hpp"
#include "lang/spirv/loop_canary.hpp"

namespace assay::vulkan {

/// A logical device and its one queue.
class Context {
public:
    explicit Context(int ordinal);
    Context(const Context&) = delete;
    Context& operator=(const Context&) = delete;
    ~Context();

    /// With the budget, where the device tells it.
    [[nodiscard]] std::pair<VkPhysicalDeviceMemoryProperties, VkPhysicalDeviceMemoryBudgetPropertiesEXT> memory() const;

    void submit(const VkSubmitInfo& work);

    /// Throws an Error, once, if the canary shows that the driver has cut loops short.
    void require_whole_loops() const;

    const Api api;
    VkPhysicalDevice physical;
    const Abilities abilities{api, physical};
    uint32_t family = 0;
    uint32_t timestamp_bits = 0;
    VkDevice device = VK_NULL_HANDLE;

    // Only for a driver that needs one.
    spirv::LoopCanary* canary = nullptr;
    DeviceAddress canary_address = 0;

private:
    std::mutex mutex_;
    VkQueue queue_ = VK_NULL_HANDLE;
    bool has_submitted_ = false;
};

/// Owns an object of a device.
template <typename Handle>
class Owned {
public:
    using Destroy = void (*)(VkDevice, Handle, const VkAllocationCallbacks*);

    Owned() = default;

    /// `create` takes the device, the settings, an allocator and the result.
    template <typename Create, typename Settings>
    Owned(const Context& context, Create create, Destroy destroy, const Settings& settings, const char* action)
        : device_(context.device), destroy_(destroy) {
        check(create(device_, &settings, nullptr, &handle_), action);
    }

    Owned(Owned&& other) noexcept { *this = std::move(other); }
    Owned& operator=(Owned&& other) noexcept {
        std::swap(device_, other.device_);
        std::swap(destroy_, other.destroy_);
        std::swap(handle_, other.handle_);
        return *this;
    }

    ~Owned() {
        if (handle_ != VK_NULL_HANDLE) {
            destroy_(device_, handle_, nullptr);
        }
    }

    [[nodiscard]] const Handle& get() const { return handle_; }

private:
    VkDevice device_ = VK_NULL_HANDLE;
    Destroy destroy_ = nullptr;
    Handle handle_ = VK_NULL_HANDLE;
};

}  // namespace assay::vulkan
