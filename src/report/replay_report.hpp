#pragma once

#include "io/json_reader.hpp"
#include "replay/replay.hpp"

namespace assay {

/// d4r's lines for a plain fixture and for the samples; for a capture, the verdict and what differs.
std::string replay_as_text(const replay::Fixture& fixture, const replay::ReplayReport& report);

Json replay_as_json(const replay::Fixture& fixture, const replay::ReplayReport& report);

std::string_view verdict_key(replay::Verdict verdict);

}  // namespace assay
