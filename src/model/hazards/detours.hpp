#pragma once

// A compiler makes a branch of many a choice between values, such as that for the slow path of a division. Whether such
// a branch matters shows only where its two ways join.

#include <optional>
#include <vector>

#include "model/core/batch.hpp"
#include "model/hazards/explanation.hpp"

namespace assay::model::hazards {

/// The code from a branch, or a guarded step, to where its ways join, which changes nothing but registers.
struct Detour {
    size_t join = 0;
    std::vector<Slot> inputs;
    std::vector<Slot> outputs;
};

/// Nothing if the code after that step does more, or is long.
std::optional<Detour> detour_after(size_t branch, const Program& program, const Explanation& code);

/// Runs the lanes `here` from the branch to the join. False if they take too long.
bool follow_detour(Batch& batch, const Explanation& code, size_t branch, const Detour& detour, const LaneMask& here);

}  // namespace assay::model::hazards
