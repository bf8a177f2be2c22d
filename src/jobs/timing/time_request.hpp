#pragma once

#include <string>
#include <vector>

#include "jobs/common/snippet_request.hpp"
#include "jobs/timing/timing.hpp"

namespace assay {

struct TimeRequest {
    std::vector<std::string> snippets;
    SnippetRequest how;               ///< For each of them.
    std::vector<std::string> values;  ///< NAME=VALUE: what inputs start as.
    std::vector<std::string> feeds;   ///< OUTPUT=INPUT
    unsigned repeats = TimingOptions().repeats;
};

struct TimedSnippet {
    std::string text;
    Timing timing;
    Isa isa{};
};

/// It reads all the snippets before it opens the device.
std::vector<TimedSnippet> time_snippets(const TimeRequest& request, const DeviceOpener& open = open_new_device);

}  // namespace assay
