#pragma once

#include <memory>
#include <string>

#include "cuda/state/module.hpp"

namespace assay::libcuda {

/// The model's kernel, with each launch logged, shown on the terminal if it takes long, and captured if that was asked
/// for.
std::shared_ptr<const LoadedKernel> watched_kernel(const LoadedCode& code, const std::string& name);

}  // namespace assay::libcuda
