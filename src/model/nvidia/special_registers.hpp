#pragma once

#include "model/core/program.hpp"

namespace assay::model::nvidia {

enum class SpecialRegister : uint8_t {
    // These have an axis.
    thread_index,
    group_index,
    group_size,
    grid_size,

    dynamic_shared_bytes,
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

}  // namespace assay::model::nvidia
