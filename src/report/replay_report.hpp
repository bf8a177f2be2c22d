#pragma once

#include <string>

#include "io/json_reader.hpp"
#include "jobs/replay/replay.hpp"

namespace assay::replay {

/// The spread of each module's times, and of their ratio. Empty without samples.
std::string benchmark_as_text(const ReplayReport& report);

/// For a capture: what differs, and then the verdict.
std::string verdict_as_text(const Fixture& fixture, const ReplayReport& report);

// The whole document, and the two kinds of item in its list.
Json replays_as_json(Json replays);
Json replay_as_json(const Fixture& fixture, const ReplayReport& report);
Json refusal_as_json(const std::string& folder, const Error& reason);

}  // namespace assay::replay
