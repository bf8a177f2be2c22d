#pragma once

#include "jobs/replay/program.hpp"
#include "jobs/replay/replay.hpp"

namespace assay::replay {

/// Times two programs in pairs, in the order AB, BA, AB... Each sample starts from the inputs, which are there on entry
/// and on return.
std::vector<Sample> benchmark(const std::vector<Program>& programs, StagedMemory& memory,
                              const std::vector<size_t>& regions, unsigned pairs, const ReplayOptions& options,
                              bool needs_warming_up);

}  // namespace assay::replay
