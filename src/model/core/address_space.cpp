#include "model/core/address_space.hpp"

#include <algorithm>

#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::model {

Regions::Regions(std::vector<Region> by_rising_base)
    : regions_(std::move(by_rising_base)), are_whole_words_(std::ranges::all_of(regions_, [](const Region& region) {
          return (region.base | region.bytes.size()) % sizeof(uint32_t) == 0;
      })) {}

const Region* Regions::find(uint64_t address) const {
    const auto after = std::ranges::upper_bound(regions_, address, {}, &Region::base);
    return after == regions_.begin() ? nullptr : &*(after - 1);
}

uint64_t AddressSpace::reserve(uint64_t room) {
    constexpr size_t most_with_wide_gaps = 1024;
    const std::lock_guard lock(mutex_);
    const uint64_t gap = uint64_t{1} << (entries_.size() < most_with_wide_gaps ? 33 : 16);
    const uint64_t extent = round_up(room, gap) + gap;
    for (uint64_t base : {next_base_, first_base}) {
        auto next = entries_.lower_bound(base);
        if (next != entries_.begin() && std::prev(next)->second.end > base) {
            --next;
        }
        for (; next != entries_.end() && next->first < std::min(base + extent, end_of_bases); ++next) {
            base = std::max(base, round_up(next->second.end, gap));
        }
        if (base + extent <= end_of_bases) {
            next_base_ = base + extent;
            entries_.emplace_hint(next, base, Entry{{base}, next_base_});
            return base;
        }
    }
    fail(Status::out_of_memory, "the model has no addresses left for {}", counted(room, "byte"));
}

uint64_t AddressSpace::add(std::span<std::byte> bytes, bool writable) {
    const uint64_t base = reserve(bytes.size());
    put({base, bytes, writable});
    return base;
}

void AddressSpace::put(Region region) {
    const std::lock_guard lock(mutex_);
    entries_[region.base].region = region;
    snapshot_.reset();
}

bool AddressSpace::put_if_free(Region region) {
    const uint64_t end = region.base + region.bytes.size();
    const std::lock_guard lock(mutex_);
    const auto after = entries_.lower_bound(end);
    const Entry* before = after == entries_.begin() ? nullptr : &std::prev(after)->second;
    if ((end > first_window && region.base < first_base) ||
        (before != nullptr && std::max(before->end, before->region.base + before->region.bytes.size()) > region.base)) {
        return false;
    }
    entries_.emplace_hint(after, region.base, Entry{region, end});
    snapshot_.reset();
    return true;
}

void AddressSpace::remove(uint64_t base) noexcept {
    const std::lock_guard lock(mutex_);
    entries_.erase(base);
    snapshot_.reset();
}

std::byte* AddressSpace::reach(uint64_t address, uint64_t bytes) const {
    const std::lock_guard lock(mutex_);
    const auto after = entries_.upper_bound(address);
    if (after == entries_.begin() || !std::prev(after)->second.region.holds(address, bytes)) {
        fail(Status::illegal_address, "a copy or fill of {} at address {:#x} is outside every allocation",
             counted(bytes, "byte"), address);
    }
    return std::prev(after)->second.region.at(address);
}

std::shared_ptr<const Regions> AddressSpace::snapshot() const {
    const std::lock_guard lock(mutex_);
    if (!snapshot_) {
        std::vector<Region> regions;
        regions.reserve(entries_.size());
        for (const auto& entry : entries_) {
            regions.push_back(entry.second.region);
        }
        snapshot_ = std::make_shared<const Regions>(std::move(regions));
    }
    return snapshot_;
}

}  // namespace assay::model
