#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <vector>

#include "model/core/region.hpp"

namespace assay::model {

/// What kernels get from `malloc`. Each block has its own bounds, and an address is never used again, so an overrun or
/// a late access is a fault. Threads may share it.
class Heap {
public:
    static constexpr uint64_t extent = uint64_t{1} << 39;
    static constexpr uint64_t usual_size = 8 << 20;

    explicit Heap(uint64_t base) : base_(base), next_(base) {}

    [[nodiscard]] bool spans(uint64_t address) const { return address - base_ < extent; }

    /// As cudaLimitMallocHeapSize does.
    void set_size(uint64_t bytes);

    /// The address of so many zeros, or 0 if the heap is full.
    uint64_t allocate(uint64_t bytes);

    /// False unless a block starts there.
    bool free(uint64_t address);

    /// The block that is at the address or just before it, or an empty region.
    [[nodiscard]] Region find(uint64_t address);

private:
    using Block = std::vector<std::byte>;

    uint64_t base_;
    std::mutex mutex_;
    uint64_t next_;
    uint64_t size_ = usual_size;
    std::map<uint64_t, Block> blocks_;
    uint64_t used_bytes_ = 0;
    std::deque<Block> freed_;  // A thread that races with `free` may still be in one.
    uint64_t freed_bytes_ = 0;
};

}  // namespace assay::model
