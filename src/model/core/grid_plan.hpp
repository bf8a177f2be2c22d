#pragma once

#include "model/core/launch_state.hpp"

namespace assay::model {

/// How a launch is cut. It must not depend on the host's threads, or answers would.
struct GridPlan {
    uint32_t groups_per_batch = 1;
    uint64_t batches = 0;
    uint64_t batches_per_thread = 1;  ///< Fewer are not worth waking a thread.
    uint64_t resident_batches = 1;
    size_t bytes_per_batch = 0;
    bool has_turns = false;  ///< Some step needs its turn.
};

/// Throws an Error for a launch that the chip or the model cannot hold.
GridPlan plan_for(const Program& program, const LaunchState& launch);

}  // namespace assay::model
