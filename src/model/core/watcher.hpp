#pragma once

#include "model/core/lanes.hpp"
#include "model/core/spaces.hpp"

namespace assay::model {

class Batch;

/// Sees all that the threads of a launch do to memory and to each other. `Batch::step` is the instruction.
/// The host's threads call it at once, each for another batch. It may throw a fault.
class Watcher {
public:
    virtual ~Watcher() = default;

    virtual void on_start(const Batch& batch) = 0;

    /// Before an access that is within bounds. The space is never generic.
    virtual void on_access(const Batch& batch, size_t lane, Space space, uint64_t address, size_t bytes,
                           Access access) = 0;

    /// Of the batch's active lanes.
    virtual void on_fence(const Batch& batch) = 0;

    /// The lanes reach a barrier, or another instruction at which threads meet.
    virtual void on_arrival(const Batch& batch, const LaneMask& lanes) = 0;

    /// They have met the others, and go on.
    virtual void on_departure(const Batch& batch, const LaneMask& lanes) = 0;

    virtual void on_exit(const Batch& batch, const LaneMask& lanes) = 0;
};

}  // namespace assay::model
