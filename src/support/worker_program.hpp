#pragma once

#include <optional>
#include <string>

namespace assay {

/// The assay program, which does in a process of its own whatever may crash. Throws an Error if it is not found.
std::string worker_program();
std::optional<std::string> find_worker_program();

/// Makes it that program. Call it before any thread needs one.
void use_worker_program(std::string path);

}  // namespace assay
