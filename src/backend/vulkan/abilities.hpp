#pragma once

#include <set>

#include "backend/vulkan/api.hpp"
#include "lang/spirv/reflection.hpp"

namespace assay::vulkan {

/// What a physical device has, of all that assay turns on. The structures are chained, so it cannot move.
class Abilities {
public:
    Abilities(const Api& api, VkPhysicalDevice device);
    Abilities(const Abilities&) = delete;
    Abilities& operator=(const Abilities&) = delete;

    [[nodiscard]] const VkPhysicalDeviceLimits& limits() const { return properties.properties.limits; }
    [[nodiscard]] bool has(const char* extension) const { return extensions.contains(extension); }
    [[nodiscard]] DeviceInfo describe(int ordinal) const;

    /// Throws an Error that names the first feature which the module needs and the device lacks.
    void require_for(const spirv::Reflection& module, const spirv::Words& words) const;

    std::set<std::string> extensions;

    VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
    VkPhysicalDeviceVulkan11Properties properties_11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES};
    VkPhysicalDeviceVulkan12Properties properties_12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
    VkPhysicalDeviceExternalMemoryHostPropertiesEXT host_memory{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_MEMORY_HOST_PROPERTIES_EXT};

    VkPhysicalDeviceFeatures2 features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
    VkPhysicalDeviceVulkan11Features features_11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES};
    VkPhysicalDeviceVulkan12Features features_12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
    VkPhysicalDeviceVulkan13Features features_13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
    VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR executables{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR};

private:
    [[nodiscard]] bool has(FloatControl control) const;
    void require_controls(const std::vector<FloatControl>& controls) const;
    [[noreturn]] void lacks(std::string_view feature) const;
};

}  // namespace assay::vulkan
