#pragma once

#include "isa/ptx/syntax.hpp"

namespace assay::model {

/// Takes out what only tunes a GPU's caches, registers or scheduling, and so changes no result.
void drop_hints(std::vector<ptx::Statement>& body);

}  // namespace assay::model
