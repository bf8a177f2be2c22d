#pragma once

#include <functional>

#include "model/core/runnable_kernel.hpp"
#include "model/hazards/shadow.hpp"
#include "runtime/timeline.hpp"

namespace assay::model {

/// What carries out a model's commands.
struct Executor {
    const AddressSpace& memory;
    hazards::Shadow& shadow;

    /// If it is set, it gets each hazard, and the command passes. Otherwise a hazard is a fault.
    std::function<void(const Hazard& hazard, bool is_ignored)> take_hazard;

    /// To its end. Threads may call it at once.
    void execute(const Command& command, Backend::QueueUse use, const Timeline::Moment& moment) const;
};

}  // namespace assay::model
