#include "backend/vulkan/timeline.hpp"

#include <thread>

namespace assay::vulkan {

Timeline::Timeline(Context& context, Memory& memory) : context_(context), memory_(memory) {
    const VkSemaphoreTypeCreateInfo type{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                         .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    const VkSemaphoreCreateInfo settings{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type};
    semaphore_ = std::make_shared<Owned<VkSemaphore>>(context, context.api.vkCreateSemaphore,
                                                      context.api.vkDestroySemaphore, settings, "make a semaphore");
}

Timeline::~Timeline() {
    try {
        reach(submitted_, true);
    } catch (const Error&) {
        // A lost device runs nothing more.
    }
}

std::shared_ptr<Batch> Timeline::begin_batch() {
    reach(0, false);
    std::shared_ptr<Batch> batch;
    if (const std::lock_guard lock(mutex_); !spare_.empty()) {
        batch = std::move(spare_.back());
        spare_.pop_back();
    }
    batch = batch ? batch : std::make_shared<Batch>(context_, memory_);
    batch->begin(false);
    return batch;
}

void Timeline::submit(const std::shared_ptr<Batch>& batch, const Point& other) {
    const std::lock_guard lock(mutex_);
    const std::shared_ptr<const Owned<VkSemaphore>> awaited =
        other.timeline && other.timeline.get() != this ? other.timeline->semaphore_ : nullptr;
    const uint64_t value = submitted_ + 1;
    const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    const uint32_t waits = awaited ? 1 : 0;
    const VkTimelineSemaphoreSubmitInfo values{
        VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, nullptr, waits, &other.value, 1, &value};
    context_.submit({VK_STRUCTURE_TYPE_SUBMIT_INFO, &values, waits, awaited ? &awaited->get() : nullptr, &stage,
                     batch ? 1U : 0U, batch ? &batch->handle() : nullptr, 1, &semaphore_->get()});
    pending_.push_back({submitted_ = value, batch, awaited});
}

Timeline::Point Timeline::latest() {
    const std::lock_guard lock(mutex_);
    return {shared_from_this(), submitted_};
}

bool Timeline::reach(uint64_t value, bool waits) {
    uint64_t reached = 0;
    const auto is_reached = [&] {
        check(context_.api.vkGetSemaphoreCounterValue(context_.device, semaphore_->get(), &reached),
              "read a semaphore");
        return reached >= value;
    };
    // Waking from a sleep takes longer than a small launch.
    const auto end_of_spin = std::chrono::steady_clock::now() + std::chrono::milliseconds(3);
    while (!is_reached() && waits) {
        if (std::chrono::steady_clock::now() < end_of_spin) {
            std::this_thread::yield();
        } else {
            const VkSemaphoreWaitInfo awaited{
                VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, nullptr, 0, 1, &semaphore_->get(), &value};
            check(context_.api.vkWaitSemaphores(context_.device, &awaited, UINT64_MAX), "wait");
        }
    }
    retire(reached);
    if (value != 0 && reached >= value) {
        context_.require_whole_loops();
    }
    return reached >= value;
}

/// A batch that a graph holds too stays as it is.
void Timeline::retire(uint64_t reached) {
    constexpr size_t most_spare = 64;
    const std::lock_guard lock(mutex_);
    for (; !pending_.empty() && pending_.front().value <= reached; pending_.pop_front()) {
        std::shared_ptr<Batch>& batch = pending_.front().batch;
        if (batch) {
            batch->deliver();
        }
        if (batch.use_count() == 1 && spare_.size() < most_spare) {
            batch->release();
            spare_.push_back(std::move(batch));
        }
    }
}

}  // namespace assay::vulkan
