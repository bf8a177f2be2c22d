#pragma once

#include "probe/timing/timing.hpp"

namespace assay {

struct TimedSnippet {
    std::string text;
    Timing timing;
};

std::string timings_as_table(const std::vector<TimedSnippet>& snippets);
std::string timings_as_json(const std::vector<TimedSnippet>& snippets);

}  // namespace assay
