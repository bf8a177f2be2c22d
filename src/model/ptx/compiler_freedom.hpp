#pragma once

#include <string_view>
#include <vector>

#include "lang/ptx/body.hpp"

namespace assay::model {

/// For each operation, a warning if it changes only the bits of a NaN, so that a compiler may drop it. Else no text.
std::vector<std::string_view> find_compiler_freedom(const ptx::Body& body);

}  // namespace assay::model
