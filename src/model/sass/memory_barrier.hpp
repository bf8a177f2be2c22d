#pragma once

#include "model/core/batch.hpp"

namespace assay::model::sm90 {

/// A barrier in shared memory, as the chip lays it out. Arrivals are counted up to zero, so the counts are negated.
struct MemoryBarrier {
    static constexpr uint32_t count_limit = 1 << 20;

    uint64_t unused : 1;
    uint64_t expected : 20;
    uint64_t transactions : 21;
    uint64_t is_locked : 1;
    uint64_t pending : 20;
    uint64_t phase : 1;
};

struct BarrierChange {
    uint32_t arrivals = 0;
    int64_t transactions = 0;  ///< More to expect, or if negative those that are complete.
    bool drops = false;        ///< The arrivals are not expected in later phases.
};

std::byte* reach_barrier(Batch& batch, size_t lane, uint64_t address);

void change_barrier(Batch& batch, size_t lane, uint64_t address, BarrierChange change);

}  // namespace assay::model::sm90
