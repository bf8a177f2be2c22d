#include "backend/vulkan/batch.hpp"

#include <algorithm>

#include "backend/vulkan/shader.hpp"
#include "support/bits.hpp"
#include "support/text.hpp"

namespace assay::vulkan {
namespace {

void copy_on_host(const CopyCall& copy) {
    for (size_t row = 0; row < copy.extent.rows; ++row) {
        std::memmove(reinterpret_cast<void*>(copy.to.address + row * copy.to.pitch),
                     reinterpret_cast<const void*>(copy.from.address + row * copy.from.pitch), copy.extent.row_bytes);
    }
}

}  // namespace

Batch::Batch(const Context& context, Memory& memory) : context_(context), memory_(memory) {
    const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                       .queueFamilyIndex = context.family};
    pool_ = {context, api_.vkCreateCommandPool, api_.vkDestroyCommandPool, pool, "make a command pool"};
    const VkCommandBufferAllocateInfo request{
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool_.get(), .commandBufferCount = 1};
    check(api_.vkAllocateCommandBuffers(context.device, &request, &commands_), "make a command buffer");
}

void Batch::release() {
    api_.vkResetCommandPool(context_.device, pool_.get(), 0);
    for (; sets_ != 0; --sets_) {
        api_.vkResetDescriptorPool(context_.device, descriptor_pools_[sets_ - 1].get(), 0);
    }
    kept_.clear();
    deliveries_.clear();
    staged_bytes_ = 0;
}

void Batch::begin(bool is_for_graph) {
    const VkCommandBufferBeginInfo settings{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                            .flags = is_for_graph ? VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT
                                                                  : VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    check(api_.vkBeginCommandBuffer(commands_, &settings), "record commands");
}

void Batch::end() {
    check(api_.vkEndCommandBuffer(commands_), "record commands");
}

/// Each command ends with one, so whatever follows sees its writes, the host too.
void Batch::barrier() const {
    constexpr VkPipelineStageFlags work = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
    const VkMemoryBarrier all{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
                              VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_READ_BIT};
    api_.vkCmdPipelineBarrier(commands_, work, work | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &all, 0, nullptr, 0, nullptr);
}

Place Batch::place_of(DeviceAddress address) {
    const std::optional<Place> place = memory_.find(address);
    if (!place) {
        fail(Status::illegal_address, "address {:#x} is in no buffer", address);
    }
    kept_.push_back(place->allocation);
    return *place;
}

Place Batch::stage(size_t bytes, std::byte*& host) {
    const std::shared_ptr<const Allocation> staging = memory_.staging(bytes);
    kept_.push_back(staging);
    staged_bytes_ += staging->span.bytes;
    host = staging->host;
    return {staging, staging->span.address - staging->base, bytes};
}

void Batch::copy_rows(const Place& to, size_t to_pitch, const Place& from, size_t from_pitch, Extent extent) const {
    std::vector<VkBufferCopy> rows;
    for (size_t row = 0; row < extent.rows; ++row) {
        rows.push_back({from.offset + row * from_pitch, to.offset + row * to_pitch, extent.row_bytes});
    }
    api_.vkCmdCopyBuffer(commands_, from.buffer(), to.buffer(), rows.size(), rows.data());
    barrier();
}

void Batch::add(const CopyCall& copy) {
    const Extent extent = copy.extent;
    const auto reach = [&](const CopyCall::End& end, bool is_source) -> std::pair<Place, size_t> {
        if (end.memory != CopyCall::Memory::ordinary) {
            const bool is_pinned = end.memory == CopyCall::Memory::pinned;
            return {place_of(is_pinned ? memory_.address_of(reinterpret_cast<void*>(end.address)).value_or(0)
                                       : end.address),
                    end.pitch};
        }
        std::byte* host = nullptr;
        const Place place = stage(extent.row_bytes * extent.rows, host);
        const CopyCall::End staged{reinterpret_cast<uintptr_t>(host), CopyCall::Memory::ordinary, extent.row_bytes};
        is_source ? copy_on_host({staged, end, extent}) : deliveries_.push_back({end, staged, extent});
        return {place, extent.row_bytes};
    };
    const auto [from, from_pitch] = reach(copy.from, true);
    const auto [to, to_pitch] = reach(copy.to, false);
    copy_rows(to, to_pitch, from, from_pitch, extent);
}

void Batch::deliver() const {
    std::ranges::for_each(deliveries_, copy_on_host);
}

// Vulkan's own fill takes only whole words.
void Batch::add(const FillCall& fill) {
    constexpr size_t most_staged = size_t{1} << 20;
    constexpr uint32_t each_byte = 0x01010101;
    Place to = place_of(fill.to);
    if (fill.extent.rows == 1 && (to.offset | fill.extent.row_bytes) % sizeof(uint32_t) == 0) {
        api_.vkCmdFillBuffer(commands_, to.buffer(), to.offset, fill.extent.row_bytes, fill.value * each_byte);
        return barrier();
    }
    std::byte* host = nullptr;
    const Place from = stage(std::min(fill.extent.row_bytes, most_staged), host);
    std::memset(host, fill.value, from.bytes_left);
    for (size_t done = 0; done < fill.extent.row_bytes; done += most_staged, to.offset += most_staged) {
        copy_rows(to, fill.pitch, from, 0, {std::min(most_staged, fill.extent.row_bytes - done), fill.extent.rows});
    }
}

VkDescriptorBufferInfo Batch::buffer_for(const KernelCall& call, uint32_t number) {
    const VkPhysicalDeviceLimits& limits = context_.abilities.limits();
    const bool is_uniform = static_cast<const VulkanKernel&>(*call.kernel).entry().bindings.at(number).is_uniform;
    const auto address = load<DeviceAddress>(&call.arguments[number * sizeof(DeviceAddress)]);
    const Place place = at_place([&] { return fmt::format("binding {}", number); }, [&] { return place_of(address); });
    VkDeviceSize bytes = place.bytes_left;
    for (const DeviceSpan& buffer : call.buffers) {
        bytes = address - buffer.address < buffer.bytes ? buffer.bytes - (address - buffer.address) : bytes;
    }
    if (const VkDeviceSize alignment =
            is_uniform ? limits.minUniformBufferOffsetAlignment : limits.minStorageBufferOffsetAlignment;
        place.offset % alignment != 0) {
        bad_input("binding {} must start at a multiple of {} on this device", number, counted(alignment, "byte"));
    }
    if (!is_uniform && bytes > limits.maxStorageBufferRange) {
        unsupported("binding {} has {}, and the device's maxStorageBufferRange is {}", number, counted(bytes, "byte"),
                    with_commas(limits.maxStorageBufferRange));
    }
    return {place.buffer(), place.offset,
            is_uniform ? std::min<VkDeviceSize>(bytes, limits.maxUniformBufferRange) : bytes};
}

VkDescriptorSet Batch::bind(const KernelCall& call) {
    constexpr uint32_t most_bindings = 1024;
    const auto& kernel = static_cast<const VulkanKernel&>(*call.kernel);
    if (sets_ == descriptor_pools_.size()) {
        const VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, most_bindings},
                                              {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, most_bindings / 16}};
        const VkDescriptorPoolCreateInfo settings{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                                  .maxSets = 1,
                                                  .poolSizeCount = std::size(sizes),
                                                  .pPoolSizes = sizes};
        descriptor_pools_.emplace_back(context_, api_.vkCreateDescriptorPool, api_.vkDestroyDescriptorPool, settings,
                                       "make a descriptor pool");
    }
    const VkDescriptorSetAllocateInfo request{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr,
                                              descriptor_pools_[sets_++].get(), 1, &kernel.set_layout()};
    VkDescriptorSet set = VK_NULL_HANDLE;
    check(api_.vkAllocateDescriptorSets(context_.device, &request, &set), "make a descriptor set");
    for (const auto& [number, binding] : kernel.entry().bindings) {
        const VkDescriptorBufferInfo buffer = buffer_for(call, number);
        const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                         .dstSet = set,
                                         .dstBinding = number,
                                         .descriptorCount = 1,
                                         .descriptorType = descriptor_type(binding),
                                         .pBufferInfo = &buffer};
        api_.vkUpdateDescriptorSets(context_.device, 1, &write, 0, nullptr);
    }
    return set;
}

void Batch::add(const KernelCall& call) {
    if (call.shape.grouping != Grouping{}) {
        unsupported("Vulkan has no clusters or cooperative launches");
    }
    const auto& kernel = static_cast<const VulkanKernel&>(*call.kernel);
    kept_.push_back(call.kernel);
    if (!kernel.entry().bindings.empty()) {
        VkDescriptorSet set = bind(call);
        api_.vkCmdBindDescriptorSets(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, kernel.layout(), 0, 1, &set, 0,
                                     nullptr);
    }
    api_.vkCmdBindPipeline(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, kernel.pipeline(call.shape));
    if (kernel.push_bytes() != 0) {
        std::vector<std::byte> constants(call.arguments.begin() + kernel.entry().push_offset, call.arguments.end());
        constants.resize(kernel.push_bytes());
        api_.vkCmdPushConstants(commands_, kernel.layout(), VK_SHADER_STAGE_COMPUTE_BIT, 0, constants.size(),
                                constants.data());
    }
    api_.vkCmdDispatch(commands_, call.shape.grid.x, call.shape.grid.y, call.shape.grid.z);
    barrier();
}

void Batch::add_timestamp(const std::shared_ptr<const Owned<VkQueryPool>>& query) {
    kept_.push_back(query);
    api_.vkCmdResetQueryPool(commands_, query->get(), 0, 1);
    api_.vkCmdWriteTimestamp(commands_, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, query->get(), 0);
}

}  // namespace assay::vulkan
