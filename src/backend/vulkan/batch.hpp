#pragma once

#include "backend/vulkan/memory.hpp"

namespace assay::vulkan {

/// A command buffer whose commands run one after another, with all that they need kept alive.
class Batch {
public:
    Batch(const Context& context, Memory& memory);

    /// A batch for a graph may be pending several times at once.
    void begin(bool is_for_graph);
    void end();

    /// Drops what was recorded, which must have run.
    void release();

    void add(const KernelCall& call);
    void add(const FillCall& fill);

    /// Ordinary memory is read now, and written by `deliver`.
    void add(const CopyCall& copy);

    void add_timestamp(const std::shared_ptr<const Owned<VkQueryPool>>& query);

    /// Once the batch has run.
    void deliver() const;

    [[nodiscard]] const VkCommandBuffer& handle() const { return commands_; }
    [[nodiscard]] size_t staged_bytes() const { return staged_bytes_; }

private:
    void barrier() const;
    Place place_of(DeviceAddress address);
    Place stage(size_t bytes, std::byte*& host);
    void copy_rows(const Place& to, size_t to_pitch, const Place& from, size_t from_pitch, Extent extent) const;
    VkDescriptorSet bind(const KernelCall& call);
    VkDescriptorBufferInfo buffer_for(const KernelCall& call, uint32_t number);

    const Context& context_;
    const Api& api_ = context_.api;
    Memory& memory_;
    Owned<VkCommandPool> pool_;
    VkCommandBuffer commands_ = VK_NULL_HANDLE;

    std::vector<Owned<VkDescriptorPool>> descriptor_pools_;
    size_t sets_ = 0;
    std::vector<std::shared_ptr<const void>> kept_;
    std::vector<CopyCall> deliveries_;
    size_t staged_bytes_ = 0;
};

}  // namespace assay::vulkan
