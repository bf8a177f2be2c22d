#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <vector>

namespace assay::vulkan {

// clang-format off
#define ASSAY_VULKAN_CALLS(X) \
    X(vkDestroyInstance) X(vkEnumeratePhysicalDevices) X(vkEnumerateDeviceExtensionProperties) \
    X(vkGetPhysicalDeviceProperties) X(vkGetPhysicalDeviceProperties2) X(vkGetPhysicalDeviceFeatures2) \
    X(vkGetPhysicalDeviceMemoryProperties2) X(vkGetPhysicalDeviceQueueFamilyProperties) \
    X(vkCreateDebugUtilsMessengerEXT) X(vkDestroyDebugUtilsMessengerEXT) \
    X(vkCreateDevice) X(vkDestroyDevice) X(vkDeviceWaitIdle) X(vkGetDeviceQueue) X(vkQueueSubmit) \
    X(vkCreateBuffer) X(vkDestroyBuffer) X(vkGetBufferMemoryRequirements) X(vkBindBufferMemory) \
    X(vkGetBufferDeviceAddress) X(vkAllocateMemory) X(vkFreeMemory) X(vkMapMemory) \
    X(vkGetMemoryHostPointerPropertiesEXT) \
    X(vkCreateShaderModule) X(vkDestroyShaderModule) X(vkCreateDescriptorSetLayout) X(vkDestroyDescriptorSetLayout) \
    X(vkCreatePipelineLayout) X(vkDestroyPipelineLayout) X(vkCreateComputePipelines) X(vkDestroyPipeline) \
    X(vkGetPipelineExecutablePropertiesKHR) X(vkGetPipelineExecutableStatisticsKHR) \
    X(vkGetPipelineExecutableInternalRepresentationsKHR) \
    X(vkCreateDescriptorPool) X(vkDestroyDescriptorPool) X(vkResetDescriptorPool) X(vkAllocateDescriptorSets) \
    X(vkUpdateDescriptorSets) \
    X(vkCreateCommandPool) X(vkDestroyCommandPool) X(vkResetCommandPool) X(vkAllocateCommandBuffers) \
    X(vkBeginCommandBuffer) X(vkEndCommandBuffer) X(vkCmdPipelineBarrier) X(vkCmdBindPipeline) \
    X(vkCmdBindDescriptorSets) X(vkCmdPushConstants) X(vkCmdDispatch) X(vkCmdCopyBuffer) X(vkCmdFillBuffer) \
    X(vkCreateQueryPool) X(vkDestroyQueryPool) X(vkCmdResetQueryPool) X(vkCmdWriteTimestamp) X(vkGetQueryPoolResults) \
    X(vkCreateSemaphore) X(vkDestroySemaphore) X(vkWaitSemaphores) X(vkGetSemaphoreCounterValue)
// clang-format on

/// An instance of the loader, with its entry points. Those of an extension that is absent are null.
class Api {
public:
    /// With ASSAY_VULKAN_LOG set, the validation layer is on and appends its messages to that file.
    Api();
    Api(const Api&) = delete;
    Api& operator=(const Api&) = delete;
    ~Api();

#define ASSAY_DECLARE(name) PFN_##name name = nullptr;  // NOLINT(bugprone-macro-parentheses)
    ASSAY_VULKAN_CALLS(ASSAY_DECLARE)
#undef ASSAY_DECLARE

    /// Those of Vulkan 1.2 and later: discrete GPUs first, and drivers in software last.
    [[nodiscard]] std::vector<VkPhysicalDevice> devices() const;

private:
    VkInstance instance_ = VK_NULL_HANDLE;
    VkDebugUtilsMessengerEXT messenger_ = VK_NULL_HANDLE;
};

/// Throws an Error unless `result` is a success. A lost device is a fault.
void check(VkResult result, const char* action);

/// Calls `list(count, items)` twice, as Vulkan's enumerations want.
template <typename Item, typename List>
std::vector<Item> enumerate(const List& list, const Item& blank = {}) {
    uint32_t count = 0;
    list(&count, nullptr);
    std::vector<Item> items(count, blank);
    list(&count, items.data());
    items.resize(count);
    return items;
}

/// Throws an Error that gives only the reason.
void require_loader();

}  // namespace assay::vulkan
