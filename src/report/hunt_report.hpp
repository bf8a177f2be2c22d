#pragma once

#include "jobs/hunt/hunt.hpp"

namespace assay {

/// Each finding stands by itself, so that it can be sent to the compiler's makers.
std::string hunt_as_text(const hunt::Report& report);
std::string hunt_as_json(const hunt::Report& report);

}  // namespace assay
