#pragma once

#include "jobs/timing/time_request.hpp"

namespace assay {

std::string timings_as_table(const std::vector<TimedSnippet>& snippets);
std::string timings_as_json(const std::vector<TimedSnippet>& snippets);

}  // namespace assay
