#pragma once

// A spread is taken whole where the histories can. Only what is left of it is listed lane by lane.

#include "model/hazards/runs.hpp"

namespace assay::model::hazards {

/// Puts a touch for each lane in the place of each spread.
void list_lanes(Touches& touches);

/// Gives the touches of the current step to the histories, in order.
void share_out(const Touches& touches, Context& context, Meetings& meetings, Histories& histories);

}  // namespace assay::model::hazards
