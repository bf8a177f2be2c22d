#pragma once

#include <vector>

#include "model/hazards/context.hpp"

namespace assay::model::hazards {

struct Run;

/// A group's shared memory goes with its last thread. So some thread of it must know of each access that the rest of
/// its cluster makes there.
class Departures {
public:
    explicit Departures(Context& context) : context_(context) {}

    void start();

    /// For a run of the current step in shared memory.
    void note_access(const Run& run, Touch::Role role);

    /// The warp may have learned of other threads' accesses in a way that orders nothing, such as a relaxed flag.
    void note_unordered_news(size_t warp);

    /// Call it once the lanes count as gone.
    void note_exit(size_t warp, uint32_t lanes);

private:
    struct Visit {
        Deed deed;
        Time time = 0;
    };

    [[nodiscard]] size_t group_of(size_t warp) const { return warp / context_.threads.warps_per_group(); }

    Context& context_;
    std::vector<std::vector<Visit>> visits_;  // By the group that they go to, the last of each visitor.
};

}  // namespace assay::model::hazards
