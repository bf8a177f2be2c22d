#pragma once

#include <string_view>
#include <vector>

#include "lang/ptx/body.hpp"

namespace assay::model {

/// The model runs each instruction as written, and a GPU runs what its compiler made of them. This gives, for each
/// operation, a warning if the compiler is known to be free to change its result there, else nothing.
std::vector<std::string_view> find_compiler_freedom(const ptx::Body& body);

}  // namespace assay::model
