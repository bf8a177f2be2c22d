#include "backend/vulkan/abilities.hpp"

#include <algorithm>
#include <utility>

#include "lang/spirv/controls.hpp"
#include "lang/spirv/tools.hpp"

namespace assay::vulkan {
namespace {

constexpr unsigned float_widths[] = {16, 32, 64};

template <typename Head, typename Link>
void chain(Head& head, Link& link, bool is_known = true) {
    if (is_known) {
        link.pNext = std::exchange(head.pNext, &link);
    }
}

}  // namespace

Abilities::Abilities(const Api& api, VkPhysicalDevice device) {
    const std::set<std::string> wanted = {
        VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME, VK_EXT_MEMORY_BUDGET_EXTENSION_NAME,
        VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME, "VK_KHR_portability_subset"};
    for (const VkExtensionProperties& extension : enumerate<VkExtensionProperties>(
             [&](auto... rest) { api.vkEnumerateDeviceExtensionProperties(device, nullptr, rest...); })) {
        if (wanted.contains(extension.extensionName)) {
            extensions.emplace(extension.extensionName);
        }
    }
    chain(properties, properties_11);
    chain(properties, properties_12);
    chain(properties, host_memory, has(VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME));
    api.vkGetPhysicalDeviceProperties2(device, &properties);
    chain(features, features_11);
    chain(features, features_12);
    chain(features, features_13, properties.properties.apiVersion >= VK_API_VERSION_1_3);
    chain(features, executables, has(VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME));
    api.vkGetPhysicalDeviceFeatures2(device, &features);
    features_11.protectedMemory = features_12.bufferDeviceAddressCaptureReplay =
        features_12.bufferDeviceAddressMultiDevice = VK_FALSE;
    if (features_12.bufferDeviceAddress == VK_FALSE || features_12.timelineSemaphore == VK_FALSE) {
        lacks("bufferDeviceAddress or timelineSemaphore");
    }
}

void Abilities::lacks(std::string_view feature) const {
    unsupported("{} lacks {}", properties.properties.deviceName, feature);
}

bool Abilities::has(FloatControl control) const {
    const VkPhysicalDeviceVulkan12Properties& own = properties_12;
    const VkBool32 by_mode[][std::size(float_widths)] = {
        {own.shaderDenormPreserveFloat16, own.shaderDenormPreserveFloat32, own.shaderDenormPreserveFloat64},
        {own.shaderDenormFlushToZeroFloat16, own.shaderDenormFlushToZeroFloat32, own.shaderDenormFlushToZeroFloat64},
        {own.shaderSignedZeroInfNanPreserveFloat16, own.shaderSignedZeroInfNanPreserveFloat32,
         own.shaderSignedZeroInfNanPreserveFloat64},
        {own.shaderRoundingModeRTEFloat16, own.shaderRoundingModeRTEFloat32, own.shaderRoundingModeRTEFloat64},
        {own.shaderRoundingModeRTZFloat16, own.shaderRoundingModeRTZFloat32, own.shaderRoundingModeRTZFloat64}};
    const auto* width = std::ranges::find(float_widths, control.bits);
    return width != std::end(float_widths) &&
           by_mode[static_cast<size_t>(control.mode)][width - float_widths] != VK_FALSE;
}

DeviceInfo Abilities::describe(int ordinal) const {
    const uint32_t version = properties.properties.apiVersion;
    DeviceInfo info{.id = fmt::format("vulkan:{}", ordinal),
                    .name = properties.properties.deviceName,
                    .target = fmt::format("vulkan{}.{}", VK_API_VERSION_MAJOR(version), VK_API_VERSION_MINOR(version)),
                    .driver = fmt::format("{} {}", properties_12.driverName, properties_12.driverInfo),
                    .compiler = "its own",
                    .is_hardware = true,
                    .is_simulated = properties.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU};
    for (int mode = 0; mode <= static_cast<int>(FloatControl::Mode::round_to_zero); ++mode) {
        for (const unsigned bits : float_widths) {
            if (const FloatControl control{FloatControl::Mode(mode), bits}; has(control)) {
                info.float_controls.push_back(spirv::property_of(control));
            }
        }
    }
    return info;
}

/// Widths that a device cannot set apart must not be asked for different modes.
void Abilities::require_controls(const std::vector<FloatControl>& controls) const {
    for (const FloatControl control : controls) {
        const auto [setting, value] = spirv::setting_of(control);
        if (!has(control)) {
            lacks(fmt::format("{}, which --{} {} needs", spirv::property_of(control), setting, value));
        }
        const VkShaderFloatControlsIndependence freedom =
            setting == "round" ? properties_12.roundingModeIndependence : properties_12.denormBehaviorIndependence;
        for (const FloatControl other : controls) {
            const bool are_apart = freedom == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL ||
                                   (freedom == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_32_BIT_ONLY &&
                                    (control.bits == 32 || other.bits == 32));
            if (other.mode != control.mode && spirv::setting_of(other).first == setting && !are_apart) {
                lacks(fmt::format("the independence to give {} and {} bits two modes of --{}", control.bits, other.bits,
                                  setting));
            }
        }
    }
}

void Abilities::require_for(const spirv::Reflection& module, const spirv::Words& words) const {
    using enum spv::Capability;
    constexpr uint32_t first_version_of_vulkan_1_3 = 0x10600;
    if (words.at(1) >= first_version_of_vulkan_1_3 && properties.properties.apiVersion < VK_API_VERSION_1_3) {
        lacks("Vulkan 1.3, which SPIR-V 1.6 needs");
    }
    for (const spirv::EntryPoint& kernel : module.kernels) {
        require_controls(kernel.controls);
    }
    const spirv::Layouts layouts{features_12.scalarBlockLayout != VK_FALSE,
                                 features_12.uniformBufferStandardLayout != VK_FALSE};
    if (!(layouts.scalar && layouts.standard_uniforms) && !spirv::is_valid_with(words, layouts)) {
        lacks(fmt::format("{}, which the layout of the shader's blocks needs",
                          layouts.scalar ? "uniformBufferStandardLayout" : "scalarBlockLayout"));
    }
    if (features_12.shaderSubgroupExtendedTypes == VK_FALSE && spirv::has_extended_subgroup_types(words)) {
        lacks("shaderSubgroupExtendedTypes, which the shader needs");
    }
#define ASSAY_FEATURE(owner, name) std::pair<const char*, VkBool32>(#name, (owner).name)
#define ASSAY_SUBGROUPS(kind)                                             \
    std::pair<const char*, VkBool32>("VK_SUBGROUP_FEATURE_" #kind "_BIT", \
                                     properties_11.subgroupSupportedOperations & VK_SUBGROUP_FEATURE_##kind##_BIT)
    const std::map<spv::Capability, std::pair<const char*, VkBool32>> needs = {
        {Float16, ASSAY_FEATURE(features_12, shaderFloat16)},
        {Float64, ASSAY_FEATURE(features.features, shaderFloat64)},
        {Int8, ASSAY_FEATURE(features_12, shaderInt8)},
        {Int16, ASSAY_FEATURE(features.features, shaderInt16)},
        {Int64, ASSAY_FEATURE(features.features, shaderInt64)},
        {Int64Atomics, ASSAY_FEATURE(features_12, shaderBufferInt64Atomics)},
        {StorageBuffer8BitAccess, ASSAY_FEATURE(features_12, storageBuffer8BitAccess)},
        {UniformAndStorageBuffer8BitAccess, ASSAY_FEATURE(features_12, uniformAndStorageBuffer8BitAccess)},
        {StoragePushConstant8, ASSAY_FEATURE(features_12, storagePushConstant8)},
        {StorageBuffer16BitAccess, ASSAY_FEATURE(features_11, storageBuffer16BitAccess)},
        {UniformAndStorageBuffer16BitAccess, ASSAY_FEATURE(features_11, uniformAndStorageBuffer16BitAccess)},
        {StoragePushConstant16, ASSAY_FEATURE(features_11, storagePushConstant16)},
        {VariablePointersStorageBuffer, ASSAY_FEATURE(features_11, variablePointersStorageBuffer)},
        {VariablePointers, ASSAY_FEATURE(features_11, variablePointers)},
        {PhysicalStorageBufferAddresses, ASSAY_FEATURE(features_12, bufferDeviceAddress)},
        {VulkanMemoryModel, ASSAY_FEATURE(features_12, vulkanMemoryModel)},
        {VulkanMemoryModelDeviceScope, ASSAY_FEATURE(features_12, vulkanMemoryModelDeviceScope)},
        {DotProduct, ASSAY_FEATURE(features_13, shaderIntegerDotProduct)},
        {DotProductInputAll, ASSAY_FEATURE(features_13, shaderIntegerDotProduct)},
        {DotProductInput4x8Bit, ASSAY_FEATURE(features_13, shaderIntegerDotProduct)},
        {DotProductInput4x8BitPacked, ASSAY_FEATURE(features_13, shaderIntegerDotProduct)},
        {GroupNonUniform, ASSAY_SUBGROUPS(BASIC)},
        {GroupNonUniformVote, ASSAY_SUBGROUPS(VOTE)},
        {GroupNonUniformArithmetic, ASSAY_SUBGROUPS(ARITHMETIC)},
        {GroupNonUniformBallot, ASSAY_SUBGROUPS(BALLOT)},
        {GroupNonUniformShuffle, ASSAY_SUBGROUPS(SHUFFLE)},
        {GroupNonUniformShuffleRelative, ASSAY_SUBGROUPS(SHUFFLE_RELATIVE)},
        {GroupNonUniformClustered, ASSAY_SUBGROUPS(CLUSTERED)},
        {GroupNonUniformQuad, ASSAY_SUBGROUPS(QUAD)}};
#undef ASSAY_FEATURE
#undef ASSAY_SUBGROUPS
    for (const spv::Capability capability : module.capabilities) {
        const bool is_settled = capability == Shader || capability == Matrix ||
                                (capability >= DenormPreserve && capability <= RoundingModeRTZ);
        if (!is_settled && !needs.contains(capability)) {
            unsupported("assay does not turn on what SPIR-V's capability {} needs{}{}",
                        static_cast<uint32_t>(capability), module.extensions.empty() ? "" : "; the module asks for ",
                        fmt::join(module.extensions, ", "));
        }
        if (!is_settled && needs.at(capability).second == VK_FALSE) {
            lacks(fmt::format("{}, which the shader needs", needs.at(capability).first));
        }
    }
}

}  // namespace assay::vulkan
