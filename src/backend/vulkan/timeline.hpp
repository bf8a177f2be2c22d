#pragma once

#include <deque>

#include "backend/vulkan/batch.hpp"

namespace assay::vulkan {

/// A stream's submissions, in order on a timeline semaphore. Threads may share one.
class Timeline : public std::enable_shared_from_this<Timeline> {
public:
    /// A submission that has been made.
    struct Point {
        std::shared_ptr<Timeline> timeline;
        uint64_t value = 0;
    };

    Timeline(Context& context, Memory& memory);
    Timeline(const Timeline&) = delete;
    Timeline& operator=(const Timeline&) = delete;
    ~Timeline();

    /// A batch that is ready for commands.
    std::shared_ptr<Batch> begin_batch();

    /// `batch` has ended, and may be null. It starts after `other`, if there is one.
    void submit(const std::shared_ptr<Batch>& batch, const Point& other = {nullptr, 0});

    Point latest();

    /// Whether the point is reached, after waiting for it if `waits`.
    bool reach(uint64_t value, bool waits);

private:
    struct Pending {
        uint64_t value;
        std::shared_ptr<Batch> batch;
        std::shared_ptr<const Owned<VkSemaphore>> awaited;
    };

    void retire(uint64_t reached);

    Context& context_;
    Memory& memory_;
    std::shared_ptr<const Owned<VkSemaphore>> semaphore_;
    std::mutex mutex_;
    uint64_t submitted_ = 0;
    std::deque<Pending> pending_;
    std::vector<std::shared_ptr<Batch>> spare_;
};

}  // namespace assay::vulkan
