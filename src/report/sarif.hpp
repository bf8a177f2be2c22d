#pragma once

#include <span>

#include "io/json_reader.hpp"
#include "runtime/hazard.hpp"

namespace assay {

/// SARIF 2.1.0. Files under the working directory are named relative to it, as a pull request needs them.
Json sarif_of(std::span<const Hazard> hazards);

}  // namespace assay
