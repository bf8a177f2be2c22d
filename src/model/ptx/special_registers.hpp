#pragma once

#include "model/core/program.hpp"

namespace assay::model {

/// What gives `lanes` the value of a special register at the start of a batch.
/// Throws an Error for one, such as %clock, whose value on a GPU cannot be known.
Action special_register_setter(const std::string& name, Word lanes);

}  // namespace assay::model
