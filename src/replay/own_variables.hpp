#pragma once

#include <set>

#include "replay/fixture.hpp"

namespace assay::replay {

using VariableNames = std::set<std::string, std::less<>>;

/// The capture's variables that must keep the values which the module's `code` gives them. They hold addresses of
/// functions, which mean nothing outside the cubin that was captured.
VariableNames own_variables(const Fixture& fixture, const std::string& code);

}  // namespace assay::replay
