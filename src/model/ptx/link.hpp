#pragma once

#include "model/ptx/call_graph.hpp"

namespace assay::model {

/// The kernel's body with the functions that it calls, as one body that has branches instead of calls.
/// A note is added for a call that the model leaves out.
std::vector<ptx::Statement> link(const ptx::Function& kernel, const CallGraph& graph,
                                 std::vector<Compilation::Note>& notes);

}  // namespace assay::model
