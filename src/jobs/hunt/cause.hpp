#pragma once

#include "jobs/hunt/program.hpp"

namespace assay::hunt {

/// Equal for shrunk cases that are likely to come from one fault.
std::string cause_of(const Case& shrunk);

}  // namespace assay::hunt
