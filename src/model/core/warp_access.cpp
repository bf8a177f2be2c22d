#include "model/core/warp_access.hpp"

#include <algorithm>

#include "number/operations/carries.hpp"

namespace assay::model {
namespace {

/// The values of an address's two words that a lane may have.
struct Window {
    uint32_t high;
    uint32_t least_low;
    uint32_t greatest_offset;  ///< From that.
    uint32_t bytes;
};

enum class Layout : uint8_t { dense, scattered, outside };

/// Of all lanes of some warps.
constexpr auto layout_of_warps = [](Window window, const uint32_t* low, const uint32_t* high, size_t warps) {
    uint32_t expected = low[0];
    uint32_t greatest = 0;
    uint32_t all_offsets = 0;
    uint32_t other_highs = 0;
    uint32_t gaps = 0;
    for (size_t lane = 0; lane < warps * warp_size; ++lane, expected += window.bytes) {
        const uint32_t offset = low[lane] - window.least_low;
        greatest = std::max(greatest, offset);
        all_offsets |= offset;
        other_highs |= high[lane] ^ window.high;
        gaps |= low[lane] ^ expected;
    }
    const bool is_inside = greatest <= window.greatest_offset && (all_offsets & (window.bytes - 1)) == 0;
    return !is_inside || other_highs != 0 ? Layout::outside : (gaps == 0 ? Layout::dense : Layout::scattered);
};

/// Of some lanes of one warp.
constexpr auto are_inside = [](Window window, const uint32_t* low, const uint32_t* high, uint32_t lanes) {
    uint32_t strays = 0;
    ASSAY_LANES_OF_A_WARP
    for (unsigned lane = 0; lane < warp_size; ++lane) {
        const uint32_t offset = low[lane] - window.least_low;
        const uint32_t excess = offset - std::min(offset, window.greatest_offset);
        const uint32_t faults = excess | (offset & (window.bytes - 1)) | (high[lane] ^ window.high);
        strays |= (lanes & lane_bits[lane]) == 0 ? 0 : faults;
    }
    return strays == 0;
};

}  // namespace

LaneAddresses split_addresses(StepBuilder& builder, Wide addresses) {
    const WideTerm whole{addresses, &builder};
    return {op::resize<uint32_t>(whole), op::high_word(whole)};
}

std::byte* WarpAccess::reach(size_t lane) {
    return batch_.memory().reach(space_, lane, addresses_.at(batch_, lane), bytes_, access_);
}

/// As many as are worth checking together.
size_t WarpAccess::full_warps_from(size_t first, const Memory::Reached& reached) const {
    constexpr size_t most_warps = 16;
    const size_t sharing_end = reached.true_space == Space::local ? batch_.lanes() : reached.first_lane + reached.lanes;
    const size_t most = first < end_of_mixed_ ? 1 : std::min(most_warps, (sharing_end - first) / warp_size);
    const uint32_t* const masks = &batch_.active()[first / warp_size];
    return std::find_if(masks, masks + most, [](uint32_t mask) { return mask != whole_warp; }) - masks;
}

bool WarpAccess::locate_afresh(size_t first, uint32_t lanes) {
    const size_t leader = first + std::countr_zero(lanes);
    const uint64_t address = addresses_.at(batch_, leader);
    const Memory::Reached* const reached = batch_.memory().reach_for_warp(space_, leader, address, bytes_, access_);
    if (reached == nullptr) {
        return false;
    }
    const uint32_t* const low = batch_[addresses_.low];
    const uint32_t* const high = batch_[addresses_.high];
    const uint64_t offset = address - reached->region.base;
    const uint64_t below = std::min<uint64_t>(offset, low[leader]) & ~uint64_t{bytes_ - 1};
    const uint64_t above = std::min<uint64_t>(reached->region.bytes.size() - bytes_ - offset, UINT32_MAX - low[leader]);
    const Window window{high[leader], static_cast<uint32_t>(low[leader] - below), static_cast<uint32_t>(below + above),
                        static_cast<uint32_t>(bytes_)};

    size_t warps = lanes == whole_warp ? full_warps_from(first, *reached) : 0;
    const Layout layout =
        warps == 0 ? Layout::outside : vectorised(layout_of_warps, window, low + first, high + first, warps);
    if (layout == Layout::outside) {
        end_of_mixed_ = std::max(end_of_mixed_, first + warps * warp_size);
        warps = 1;
        if (!vectorised(are_inside, window, low + first, high + first, lanes)) {
            return false;
        }
    }
    end_of_located_ = first + warps * warp_size;
    const size_t lane_stride = reached->true_space == Space::local ? batch_.launch().local_bytes : 0;
    places_ = {.low = low,
               .origin = std::bit_cast<uintptr_t>(reached->region.at(address)) - low[leader] - leader * lane_stride,
               .lane_stride = lane_stride,
               .is_dense = layout == Layout::dense && lane_stride == 0};
    least_low_ = window.least_low;
    least_ = {.address = address - below - reached->window,
              .bytes = window.bytes,
              .lanes = 0,
              .space = reached->true_space,
              .access = access_};
    return true;
}

void WarpAccess::list(size_t first, uint32_t lanes) {
    Touches& touches = batch_.memory().touches();
    Touch& touch = touches.all.emplace_back(least_);
    touch.memory = places_.at(least_low_ + first * places_.lane_stride);
    touch.lane = first;
    Spread& spread = touches.spreads.emplace_back(lanes, places_.lane_stride);
    const uint32_t* const low = places_.low + first;
    const uint32_t least = least_low_;
    ASSAY_INDEPENDENT_LANES
#pragma GCC unroll 8
    for (unsigned lane = 0; lane < warp_size; ++lane) {
        spread.offsets[lane] = low[lane] - least;
    }
    if (access_ == Access::write) {
        const size_t known = touches.overwritten.size();
        touches.overwritten.resize(known + bytes_ * (lanes == whole_warp ? warp_size : std::popcount(lanes)));
        places_.overwritten = &touches.overwritten[known];
    }
}

}  // namespace assay::model
