#pragma once

#include "model/ptx/call_graph.hpp"

namespace assay::model {

/// The kernel's body with the functions that it calls, as one body that has branches instead of calls.
std::vector<ptx::Statement> link(const ptx::Function& kernel, const CallGraph& graph);

}  // namespace assay::model
