#pragma once

// Finds where an answer depends on luck. It follows happens-before by the PTX memory model, so it does not matter
// which side of a race went first.

#include <functional>
#include <vector>

#include "model/core/address_space.hpp"
#include "model/core/watcher.hpp"
#include "model/hazards/shadow.hpp"
#include "runtime/library_work.hpp"
#include "runtime/timeline.hpp"

namespace assay::model::hazards {

class Findings;

/// Each adds what it finds to `found`, even if it ends in a fault.
struct Checker {
    Shadow& shadow;
    const Timeline::Moment& moment;
    const Command& command;
    std::vector<Hazard>& found;

    /// For a KernelCall. `launch` must run it under the watcher.
    void check_launch(const std::function<void(Watcher&)>& launch) const;

    /// For a copy or fill that is within bounds. What is copied from memory that was never written stays so.
    void check_transfer(const AddressSpace& memory) const;

    /// For a LibraryWork. What it writes counts as written, whatever it has read.
    void check_rows(std::span<const ReachedRows> all, const AddressSpace& memory) const;

private:
    void hand_over(const Findings& findings) const;
};

}  // namespace assay::model::hazards
