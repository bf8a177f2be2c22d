#pragma once

#include "frontend/option.hpp"
#include "jobs/recording/suite_request.hpp"
#include "support/text.hpp"

namespace assay::frontend {

inline bool is_suite(const std::string& path) {
    return lower_case(path).ends_with(".suite");
}

/// Holds the function that each probe of a suite names to the device, each in a worker. The keywords are those of
/// `diff`, for where a probe has none of its own.
CheckReport check_functions(const CheckRequest& request, const Keywords& tolerances, const Progress& progress);

}  // namespace assay::frontend
