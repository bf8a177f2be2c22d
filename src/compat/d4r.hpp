#pragma once

// The ways of d4r's replay-probe, which `replay` stands in for.

#include <string>

#include "jobs/replay/replay.hpp"

namespace assay::compat {

/// A module may have a kernel NAME_prep, and variables d4r_prep_blocks, d4r_block_z and d4r_grid_x.
const replay::ModuleConventions& d4r_conventions();

/// The lines that its scripts look for, around our own.
std::string replay_as_text(const replay::Fixture& fixture, const replay::ReplayReport& report);
std::string replay_failure_line(const Error& error);

}  // namespace assay::compat
