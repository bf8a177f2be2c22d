#include "model/core/heap.hpp"

#include <utility>

#include "support/bits.hpp"

namespace assay::model {
namespace {

// The driver keeps some of its heap for itself, and some for each block.
constexpr uint64_t reserved_bytes = 128 << 10;
constexpr uint64_t header_bytes = 64;

uint64_t room_for(uint64_t bytes) {
    constexpr uint64_t alignment = 16;
    return round_up(bytes, alignment) + header_bytes;
}

}  // namespace

void Heap::set_size(uint64_t bytes) {
    const std::lock_guard lock(mutex_);
    size_ = bytes;
}

uint64_t Heap::allocate(uint64_t bytes) {
    const std::lock_guard lock(mutex_);
    if (bytes > size_ || reserved_bytes + used_bytes_ + room_for(bytes) > size_ || !spans(next_ + room_for(bytes))) {
        return 0;
    }
    used_bytes_ += room_for(bytes);
    blocks_.emplace_hint(blocks_.end(), next_, Block(bytes));
    return std::exchange(next_, next_ + room_for(bytes));
}

bool Heap::free(uint64_t address) {
    const std::lock_guard lock(mutex_);
    auto block = blocks_.extract(address);
    if (!block) {
        return false;
    }
    used_bytes_ -= room_for(block.mapped().size());
    freed_bytes_ += room_for(block.mapped().size());
    freed_.push_back(std::move(block.mapped()));
    for (; freed_bytes_ > 2 * size_; freed_.pop_front()) {
        freed_bytes_ -= room_for(freed_.front().size());
    }
    return true;
}

Region Heap::find(uint64_t address) {
    const std::lock_guard lock(mutex_);
    const auto after = blocks_.upper_bound(address);
    if (after == blocks_.begin()) {
        return {};
    }
    auto& [base, block] = *std::prev(after);
    return address - base < room_for(block.size()) ? Region{base, block} : Region{};
}

}  // namespace assay::model
