#pragma once

#include "model/call_graph.hpp"
#include "model/program.hpp"
#include "model/variables.hpp"

namespace assay::model {

/// Turns a kernel into steps, and adds a note for each of its instructions.
Program lower(const Source& source, const ptx::ModuleSyntax& module, const CallGraph& calls,
              const ptx::Function& kernel, ModuleVariables& variables, std::vector<Compilation::Note>& notes);

}  // namespace assay::model
