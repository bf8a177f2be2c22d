#pragma once

#include "model/core/step_builder.hpp"

namespace assay::model::nvidia {

// The barrier of a cluster. Threads that have left count as arrived.
void arrive_in_cluster(StepBuilder& builder);
void await_cluster(StepBuilder& builder);

/// Whether a generic address is in that space. The shared memory of the cluster's other groups is in `cluster` alone.
WordTerm is_in_space(StepBuilder& builder, Space space, Wide address);

/// Whether it is in the shared memory of a group other than the lane's.
bool is_of_another_group(Batch& batch, size_t lane, uint64_t generic_address);

}  // namespace assay::model::nvidia
