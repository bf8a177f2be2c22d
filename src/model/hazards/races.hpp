#pragma once

#include "model/hazards/runs.hpp"

namespace assay::model::hazards {

/// So many records of each kind are kept for a line. Writes of different bytes always fit.
struct Limits {
    size_t writes = 2 * line_bytes + 2;
    size_t shared_writes = 0;  ///< Where several are of the same bytes, as updates are.
    size_t reads = 0;
};

inline constexpr Limits shared_limits{.shared_writes = 64, .reads = 128};
inline constexpr Limits global_limits{.shared_writes = 16, .reads = 8};

/// The records of a line. Those of the other kind than the access's may be null.
struct LineHistory {
    Records* writes = nullptr;
    Records* reads = nullptr;

    /// Whether another batch may have written while this one did, so that it cannot be told who changed what.
    bool is_contended = false;
};

/// Holds a run of the current step against the earlier accesses to its line, and adds it to them.
void check_for_races(Context& context, const Run& run, const Touches& touches, LineHistory history);

/// The same for a copy or fill. `address` is the line's.
void check_transfer_line(const Timeline::Moment& moment, Findings& findings, Access access, uint64_t address,
                         Bytes bytes, LineHistory history);

}  // namespace assay::model::hazards
