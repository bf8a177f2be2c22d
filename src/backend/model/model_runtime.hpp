#pragma once

#include <memory>
#include <string_view>

#include "runtime/runtime.hpp"

namespace assay::model {

/// No target means sm_90a.
std::unique_ptr<Runtime> open_runtime(std::string_view target);

}  // namespace assay::model
