#pragma once

#include <vector>

#include "model/core/lanes.hpp"

namespace assay::model {

/// The lanes that a step works on.
struct Activation {
    /// Neighbouring warps that each have an active lane.
    struct Piece {
        static constexpr uint32_t most_warps = 8;

        uint32_t first_lane = 0;
        uint32_t warps = 0;
    };

    /// `leaves_none_alive` says that no thread outside the mask is still alive. The mask must outlive its use.
    void set(const LaneMask& lanes, bool leaves_none_alive);

    /// For a mask with every thread of the batch.
    void set_whole(const LaneMask& lanes);

    const LaneMask* mask = nullptr;
    bool is_everyone = false;
    bool is_whole = false;
    size_t first_warp = 0;
    size_t end_warp = 0;
    size_t full_warps = 0;
    std::vector<Piece> pieces;
};

}  // namespace assay::model
