#pragma once

#include "model/hazards/meetings.hpp"

namespace assay::model::hazards {

class Histories;

/// Touches that follow each other, by one strand, in one line.
struct Run {
    Record record;
    Space space = Space::global;
    Access access = Access::read;
    bool is_of_barrier = false;
    uint32_t warp = 0;     ///< In the batch.
    uint64_t line = 0;     ///< Its number: in global memory, or in all the shared or local memory of the batch.
    uint64_t address = 0;  ///< Of the line's first byte.

    // Its touches, and the first's place among the overwritten bytes.
    uint32_t first_touch = 0;
    uint32_t end_touch = 0;
    uint32_t first_overwritten = 0;
};

inline void clear(Touches& touches) {
    touches.all.clear();
    touches.spreads.clear();
    touches.overwritten.clear();
}

/// The other spaces never change.
inline bool is_followed(Space space) {
    return space == Space::global || space == Space::shared || space == Space::local;
}

/// Where a touch starts, counted as the lines are.
inline uint64_t position_of(Batch& batch, const Touch& touch) {
    if (touch.space == Space::global) {
        return touch.address;
    }
    return touch.memory -
           (touch.space == Space::shared ? batch.memory().all_shared() : batch.memory().all_local()).data();
}

/// Of the run's bytes, those that are not what they were before the step.
Bytes changed_by(Batch& batch, const Run& run, const Touches& touches);

/// Gives touches that have no spreads to the histories, in order.
void gather_runs(const Touches& touches, Context& context, Meetings& meetings, Histories& histories);

}  // namespace assay::model::hazards
