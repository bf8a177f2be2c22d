#pragma once

#include <string>

namespace assay {

/// The assay program, which does in a process of its own whatever may crash. Throws an Error if it is not found.
std::string worker_program();

/// Makes that the running program, whatever its file is called.
void use_own_program();

}  // namespace assay
