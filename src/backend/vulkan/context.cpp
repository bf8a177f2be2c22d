#include "backend/vulkan/context.hpp"

#include <algorithm>
#include <atomic>

#include "support/text.hpp"

namespace assay::vulkan {
namespace {

VkPhysicalDevice device_numbered(const Api& api, size_t ordinal) {
    const std::vector<VkPhysicalDevice> devices = api.devices();
    if (ordinal >= devices.size()) {
        unsupported("Vulkan has {}, numbered from 0", counted(devices.size(), "device"));
    }
    return devices[ordinal];
}

}  // namespace

Context::Context(int ordinal) : physical(device_numbered(api, ordinal)) {
    const auto families = enumerate<VkQueueFamilyProperties>(
        [this](auto... rest) { api.vkGetPhysicalDeviceQueueFamilyProperties(physical, rest...); });
    const auto chosen = std::ranges::find_if(
        families, [](const VkQueueFamilyProperties& some) { return (some.queueFlags & VK_QUEUE_COMPUTE_BIT) != 0; });
    if (chosen == families.end()) {
        unsupported("{} has no queue for compute shaders", abilities.properties.properties.deviceName);
    }
    family = chosen - families.begin();
    timestamp_bits = chosen->timestampValidBits;

    const float priority = 1;
    const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                        .queueFamilyIndex = family,
                                        .queueCount = 1,
                                        .pQueuePriorities = &priority};
    std::vector<const char*> extensions(abilities.extensions.size());
    std::ranges::transform(abilities.extensions, extensions.begin(),
                           [](const std::string& name) { return name.c_str(); });
    const VkDeviceCreateInfo settings{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                      .pNext = &abilities.features,
                                      .queueCreateInfoCount = 1,
                                      .pQueueCreateInfos = &queue,
                                      .enabledExtensionCount = static_cast<uint32_t>(extensions.size()),
                                      .ppEnabledExtensionNames = extensions.data()};
    check(api.vkCreateDevice(physical, &settings, nullptr, &device), "open the device");
    api.vkGetDeviceQueue(device, family, 0, &queue_);
}

Context::~Context() {
    if (has_submitted_) {
        api.vkDeviceWaitIdle(device);  // RADV crashes on this where it only compiles.
    }
    api.vkDestroyDevice(device, nullptr);
}

std::pair<VkPhysicalDeviceMemoryProperties, VkPhysicalDeviceMemoryBudgetPropertiesEXT> Context::memory() const {
    VkPhysicalDeviceMemoryBudgetPropertiesEXT budget{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT};
    VkPhysicalDeviceMemoryProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2,
                                          abilities.has(VK_EXT_MEMORY_BUDGET_EXTENSION_NAME) ? &budget : nullptr};
    api.vkGetPhysicalDeviceMemoryProperties2(physical, &all);
    return {all.memoryProperties, budget};
}

void Context::require_whole_loops() const {
    if (canary != nullptr && std::atomic_ref(canary->was_cut_short).exchange(0) != 0) {
        unsupported(
            "lavapipe ends a thread's loops after 65,535 rounds in all, and did so here, so the results would be "
            "wrong; shorten the loops, add --path general to a sweep, or use a GPU");
    }
}

void Context::submit(const VkSubmitInfo& work) {
    const std::lock_guard lock(mutex_);
    has_submitted_ = true;
    check(api.vkQueueSubmit(queue_, 1, &work, VK_NULL_HANDLE), "submit work");
}

}  // namespace assay::vulkan
