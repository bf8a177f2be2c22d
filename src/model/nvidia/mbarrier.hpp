#pragma once

#include "model/core/step_builder.hpp"

namespace assay::model::nvidia {

/// A barrier in shared memory, as the chip lays it out. Arrivals are counted up to zero, so the counts are negated.
struct Mbarrier {
    static constexpr uint32_t count_limit = 1 << 20;

    uint64_t is_invalidated : 1;  ///< The chip does not use this bit.
    uint64_t expected : 20;
    uint64_t transactions : 21;
    uint64_t is_locked : 1;
    uint64_t pending : 20;
    uint64_t phase : 1;

    [[nodiscard]] uint32_t missing_arrivals() const { return (count_limit - pending) % count_limit; }
};

struct MbarrierChange {
    uint32_t arrivals = 0;
    int64_t transactions = 0;  ///< More to expect, or if negative those that are complete.
    bool drops = false;        ///< The arrivals are not expected in later phases.
};

std::byte* reach_mbarrier(Batch& batch, size_t lane, Space space, uint64_t address, Access access);

/// Returns the barrier as it was.
Mbarrier change_mbarrier(Batch& batch, size_t lane, Space space, uint64_t address, MbarrierChange change);

/// Whether the phase whose parity is in each lane is over.
WordTerm test_mbarrier(StepBuilder& builder, Space space, Wide address, Word parity);

}  // namespace assay::model::nvidia
