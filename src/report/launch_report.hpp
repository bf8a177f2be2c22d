#pragma once

#include "jobs/launch/launch_request.hpp"

namespace assay {

/// A line for each buffer, with its first elements.
std::string launch_as_text(const LaunchResult& result);
std::string launch_as_json(const LaunchResult& result);

}  // namespace assay
