#pragma once

#include "backend/vulkan/context.hpp"

namespace assay::vulkan {

class VulkanKernel final : public LoadedKernel {
public:
    VulkanKernel(const Context& context, VkShaderModule module, spirv::EntryPoint entry, bool optimizes);

    void prepare(const LaunchShape& shape) const override;

    /// Made on first use, for the shape's group and shared bytes.
    [[nodiscard]] VkPipeline pipeline(const LaunchShape& shape) const;

    /// What the driver tells of the kernel at the module's own group size.
    [[nodiscard]] Compilation::DriverReport report() const;

    [[nodiscard]] const spirv::EntryPoint& entry() const { return entry_; }
    [[nodiscard]] const VkDescriptorSetLayout& set_layout() const { return set_layout_.get(); }
    [[nodiscard]] VkPipelineLayout layout() const { return layout_.get(); }

    /// A multiple of 4.
    [[nodiscard]] uint32_t push_bytes() const;

private:
    const Context& context_;
    VkShaderModule module_;
    spirv::EntryPoint entry_;
    bool optimizes_;
    Owned<VkDescriptorSetLayout> set_layout_;
    Owned<VkPipelineLayout> layout_;
    mutable std::mutex mutex_;
    mutable std::map<std::array<uint32_t, 4>, Owned<VkPipeline>> pipelines_;
};

inline VkDescriptorType descriptor_type(const spirv::Binding& binding) {
    return binding.is_uniform ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
}

/// The module is validated, and held to the device's features, before the driver sees it.
std::shared_ptr<LoadedModule> load_module(const Context& context, const Module& module);

}  // namespace assay::vulkan
