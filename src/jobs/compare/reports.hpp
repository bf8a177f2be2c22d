#pragma once

#include "jobs/compare/arrays.hpp"

namespace assay::replay {

/// The outputs in the JSON of `run` or `oracle`.
ArraySet arrays_in_report(const std::string& path);

}  // namespace assay::replay
