#pragma once

#include <optional>

#include "jobs/diff/diff_inputs.hpp"
#include "jobs/diff/row_comparer.hpp"
#include "number/sweep.hpp"

namespace assay {

/// Why one kernel cannot do the comparison, or nothing if it can.
std::string obstacle_to_fusing(const Probe& a, const Probe& b);

/// Gives nothing if an example that the kernel found does not hold when it is run on its own.
std::optional<Tally> fused_diff(const Probe& a, const Probe& b, const Pairing& pairing, const Sweep& sweep,
                                RowSpan span, const DiffOptions& options);

}  // namespace assay
