#pragma once

#include <memory>

#include "runtime/runtime.hpp"

namespace assay::cuda {

/// Throws an Error where there is plainly no driver. It is quick, and starts nothing.
void require_driver();

std::unique_ptr<Runtime> open_runtime(int ordinal);

}  // namespace assay::cuda
