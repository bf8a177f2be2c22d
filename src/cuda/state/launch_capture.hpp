#pragma once

#include <functional>

#include "runtime/backend.hpp"

namespace assay::libcuda {

/// Calls `run`. Under `assay capture`, a launch that was asked for is saved, with what it leaves or with its fault.
void capture_if_picked(const assay::Module& code, const LoadedModule& module, const KernelCall& call,
                       const std::function<void()>& run);

}  // namespace assay::libcuda
