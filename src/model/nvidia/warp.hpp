#pragma once

// What threads do together. Each waits for the `members` of its warp, which is a mask of lanes.

#include <optional>

#include "model/core/step_builder.hpp"
#include "number/operations/updates.hpp"

namespace assay::model::nvidia {

enum class Shuffle : uint8_t { up, down, butterfly, by_index };
enum class Vote : uint8_t { all, any, uniform, ballot };

struct WarpResult {
    WordTerm value;
    WordTerm flag;
};

/// The lanes of each warp that take the step together.
WordTerm active_lanes(StepBuilder& builder);

void synchronise_warp(StepBuilder& builder, Word members);

/// The flag says whether the source lane is in range. Reading a lane that takes no part is undefined; it gives 0.
WarpResult shuffle(StepBuilder& builder, Word members, Shuffle mode, Wide value, Word lane_or_step, Word bounds);

struct WholeShuffle {
    Shuffle mode;
    Word value;
    Word lane_or_step;
    Word bounds;
    std::optional<Word> result;
    std::optional<Word> flag;

    /// As `Step::shortcut`, for a shuffle among all the threads of each warp.
    bool operator()(Batch& batch) const;
};

WarpResult vote(StepBuilder& builder, Word members, Vote mode, Wide predicate);

/// The members with the same value, and whether that is all of them. With `wants_all`, else none.
WarpResult match(StepBuilder& builder, Word members, bool wants_all, Wide value);

WarpResult reduce(StepBuilder& builder, Word members, op::Update update, op::IntegerFormat format, Wide value);

/// The number of the lowest member, and whether that is this lane.
WarpResult elect(StepBuilder& builder, Word members);

struct BarrierVotes {
    WordTerm votes_for;
    WordTerm votes_against;
};

/// One of the group's numbered barriers. `threads` is 0 for all.
BarrierVotes arrive_at_barrier(StepBuilder& builder, bool waits, Word number, Word threads, Wide vote);

}  // namespace assay::model::nvidia
