#include "backend/vulkan/vulkan_backend.hpp"

#include <cstdlib>

#include "backend/vulkan/queues.hpp"
#include "backend/vulkan/shader.hpp"

namespace assay::vulkan {
namespace {

class VulkanBackend final : public Backend {
public:
    explicit VulkanBackend(int ordinal) : context_(ordinal), info_(context_.abilities.describe(ordinal)) {
        if (context_.abilities.properties_12.driverID == VK_DRIVER_ID_MESA_LLVMPIPE) {
            const Allocation& room = memory_.allocate(sizeof(spirv::LoopCanary), true);
            context_.canary = new (room.host) spirv::LoopCanary;
            context_.canary_address = room.span.address;
        }
    }

    [[nodiscard]] const DeviceInfo& info() const override { return info_; }

    DeviceProperties properties() override {
        const Abilities& abilities = context_.abilities;
        return {.warp_size = static_cast<int>(abilities.properties_11.subgroupSize),
                .most_shared_bytes = static_cast<int>(abilities.limits().maxComputeSharedMemorySize),
                .is_integrated = abilities.properties.properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU};
    }

    /// Of the largest heap on the device. Without a budget, all of it counts as free.
    MemoryUse memory_use() override {
        const auto [memory, budget] = context_.memory();
        MemoryUse use;
        for (uint32_t index = 0; index < memory.memoryHeapCount; ++index) {
            const VkMemoryHeap& heap = memory.memoryHeaps[index];
            const VkDeviceSize allowed = budget.heapBudget[index] == 0 ? heap.size : budget.heapBudget[index];
            if ((heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) != 0 && heap.size > use.total_bytes) {
                use = {allowed - std::min(allowed, budget.heapUsage[index]), heap.size};
            }
        }
        return use;
    }

    std::shared_ptr<LoadedModule> load(const Module& module) override { return load_module(context_, module); }

    DeviceAddress allocate(size_t bytes) override { return memory_.allocate(bytes, false).span.address; }
    void free(DeviceAddress address) noexcept override { memory_.free(address); }

    std::pair<std::byte*, DeviceAddress> allocate_host(size_t bytes) override {
        const Allocation& allocation = memory_.allocate(bytes, true);
        return {allocation.host, allocation.span.address};
    }
    void free_host(std::byte* host) noexcept override { memory_.free(memory_.address_of(host).value_or(0)); }

    DeviceAddress map(std::span<std::byte> host, Mapping /*mapping*/) override { return memory_.import(host); }
    void unmap(std::span<std::byte> /*host*/, DeviceAddress address) noexcept override { memory_.free(address); }

    std::unique_ptr<Queue> make_queue(QueueUse use) override {
        // That driver would take a launch, and run nothing.
        if (context_.abilities.properties_12.driverID == VK_DRIVER_ID_MESA_RADV &&
            std::getenv("RADV_FORCE_FAMILY") != nullptr) {
            unsupported("with RADV_FORCE_FAMILY set, the driver only compiles; use inspect, or unset it");
        }
        return queues_.make_queue(use);
    }
    std::unique_ptr<Marker> make_marker(bool timed) override { return queues_.make_marker(timed); }
    std::shared_ptr<Replay> instantiate(const std::vector<GraphNode>& nodes) override {
        return queues_.instantiate(nodes);
    }
    void synchronize() override { queues_.synchronize(); }

private:
    Context context_;
    DeviceInfo info_;
    Memory memory_{context_};
    Queues queues_{context_, memory_};
};

}  // namespace

std::unique_ptr<Backend> open_backend(int ordinal) {
    return std::make_unique<VulkanBackend>(ordinal);
}

}  // namespace assay::vulkan
