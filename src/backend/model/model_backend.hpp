#pragma once

#include <memory>
#include <string_view>

#include "runtime/backend.hpp"

namespace assay::model {

/// No target means sm_90a.
std::unique_ptr<Backend> open_backend(std::string_view target);

}  // namespace assay::model
