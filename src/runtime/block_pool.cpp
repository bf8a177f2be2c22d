#include "runtime/block_pool.hpp"

#include <bit>

#include "runtime/launch.hpp"

namespace assay {
namespace {

constexpr size_t largest_spare_bytes = size_t{4} << 20;
constexpr size_t most_spare_blocks = 32;

}  // namespace

BlockPool::~BlockPool() {
    for (const auto& block : spare_) {
        backend_.free(block.second);
    }
}

DeviceSpan BlockPool::take(size_t bytes) {
    bytes = bytes > largest_spare_bytes ? bytes : std::bit_ceil(std::max(bytes, buffer_alignment));
    const std::lock_guard lock(mutex_);
    const auto spare = spare_.find(bytes);
    return {spare == spare_.end() ? backend_.allocate(bytes) : spare_.extract(spare).mapped(), bytes};
}

void BlockPool::give_back(DeviceSpan block) noexcept {
    const std::lock_guard lock(mutex_);
    if (block.bytes <= largest_spare_bytes && spare_.size() < most_spare_blocks) {
        spare_.emplace(block.bytes, block.address);
    } else {
        backend_.free(block.address);
    }
}

}  // namespace assay
