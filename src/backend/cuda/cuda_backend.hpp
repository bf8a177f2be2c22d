#pragma once

#include <memory>

#include "runtime/backend.hpp"

namespace assay::cuda {

/// Throws an Error where there is plainly no driver. It is quick, and starts nothing.
void require_driver();

/// Sets the driver's environment variables for a process that runs one launch at a time. Call it before any thread.
void tune_for_worker();

std::unique_ptr<Backend> open_backend(int ordinal);

}  // namespace assay::cuda
