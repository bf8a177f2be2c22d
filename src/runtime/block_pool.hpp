#pragma once

#include <map>
#include <mutex>

#include "runtime/backend.hpp"

namespace assay {

/// Allocating takes a GPU longer than a small launch, so small blocks are kept for the next.
class BlockPool {
public:
    explicit BlockPool(Backend& backend) : backend_(backend) {}
    BlockPool(const BlockPool&) = delete;
    BlockPool& operator=(const BlockPool&) = delete;
    ~BlockPool();

    /// The block may be larger than was asked.
    DeviceSpan take(size_t bytes);
    void give_back(DeviceSpan block) noexcept;

private:
    Backend& backend_;
    std::mutex mutex_;
    std::multimap<size_t, DeviceAddress> spare_;
};

}  // namespace assay
