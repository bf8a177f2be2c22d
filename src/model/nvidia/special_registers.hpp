#pragma once

#include "model/core/step_builder.hpp"

namespace assay::model::nvidia {

enum class SpecialRegister : uint8_t {
    // These have an axis.
    thread_index,
    group_index,
    group_size,
    grid_size,
    cluster_index,
    clusters,
    index_in_cluster,
    cluster_size,

    rank_in_cluster,
    groups_in_cluster,
    has_clusters,
    workspace_low,  ///< Of the address of a cooperative grid's, else 0.
    workspace_high,
    dynamic_shared_bytes,
    rounded_shared_bytes,    ///< Static and dynamic.
    needed_shared_bytes,     ///< With the reserved part.
    allocated_shared_bytes,  ///< That, rounded.
    lane,
    // Masks of a warp's lanes.
    own_lane,
    lanes_below,
    lanes_up_to,
    lanes_from,
    lanes_above,
};

/// What gives `lanes` the register's value at the start of a batch.
Action special_register_setter(SpecialRegister which, size_t axis, Word lanes);

enum class TimeUnit : uint8_t { cycles, nanoseconds };

/// The same in all lanes.
WideTerm read_clock(StepBuilder& builder, TimeUnit unit);

void add_sleep(StepBuilder& builder, Word nanoseconds);

/// For the label of any answer that does.
inline constexpr const char* warning_of_clocks =
    "this reads a clock, and the model keeps no real time: whatever depends on it is not the chip's";

}  // namespace assay::model::nvidia
