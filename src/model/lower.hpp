#pragma once

#include "model/program.hpp"

namespace assay::model {

/// Turns a kernel into steps, and adds a note for each of its instructions.
Program lower(const ptx::Source& source, const ptx::ModuleSyntax& module, const ptx::Function& kernel,
              std::vector<Compilation::Note>& notes);

}  // namespace assay::model
