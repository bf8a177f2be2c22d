#pragma once

#include "model/hazards/runs.hpp"

namespace assay::model::hazards {

/// For a write by that group to a line of global memory: whether another group may have the line as it was before.
bool may_be_cached(uint32_t command, uint32_t group, LineHistory history);

/// Holds a run of the current step against the earlier accesses to its line, and adds it to them.
void check_for_races(Context& context, const Run& run, const Touches& touches, LineHistory history);

/// The same for a copy or fill. `address` is the line's.
void check_transfer_line(const Timeline::Moment& moment, Findings& findings, Access access, uint64_t address,
                         Bytes bytes, LineHistory history);

}  // namespace assay::model::hazards
