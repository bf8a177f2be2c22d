#pragma once

#include <string>

namespace assay::cli {

/// Puts our libraries and an empty log in the folder, and sets the environment so that programs use them.
void set_up_emulation(const std::string& folder);

}  // namespace assay::cli
