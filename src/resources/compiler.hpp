#pragma once

#include <set>
#include <string>

namespace assay::resources {

/// The cubin of a PTX module for a target such as "sm_90a": by ptxas, else by the driver of a GPU that has the target.
/// Adds the one that it took to `compilers`.
std::string compile_ptx(const std::string& ptx, const std::string& target, std::set<std::string>& compilers);

}  // namespace assay::resources
