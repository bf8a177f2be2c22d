#include "model/core/activation.hpp"

#include <algorithm>

namespace assay::model {

void Activation::set(const LaneMask& lanes, bool leaves_none_alive) {
    mask = &lanes;
    is_everyone = leaves_none_alive;
    is_whole = false;
    pieces.clear();
    const auto warps = static_cast<uint32_t>(lanes.size());
    size_t full = 0;
    for (uint32_t warp = 0; warp < warps;) {
        const uint32_t first = warp;
        for (const uint32_t end = std::min(first + Piece::most_warps, warps); warp < end && lanes[warp] != 0; ++warp) {
            full += lanes[warp] == whole_warp ? 1 : 0;
        }
        if (warp == first) {
            ++warp;
        } else {
            pieces.push_back({first * warp_size, warp - first});
        }
    }
    full_warps = full;
    first_warp = pieces.empty() ? 0 : pieces.front().first_lane / warp_size;
    end_warp = pieces.empty() ? 0 : pieces.back().first_lane / warp_size + pieces.back().warps;
}

void Activation::set_whole(const LaneMask& lanes) {
    const bool has_those_pieces = is_whole && end_warp == lanes.size();
    mask = &lanes;
    if (has_those_pieces) {
        return;
    }
    is_everyone = is_whole = true;
    first_warp = 0;
    full_warps = end_warp = lanes.size();
    pieces.clear();
    for (uint32_t warp = 0; warp < end_warp; warp += Piece::most_warps) {
        pieces.push_back({warp * warp_size, std::min<uint32_t>(Piece::most_warps, end_warp - warp)});
    }
}

}  // namespace assay::model
