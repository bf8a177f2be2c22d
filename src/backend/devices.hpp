#pragma once

#include <memory>
#include <string_view>

#include "runtime/runtime.hpp"

namespace assay {

/// The runtime of "cuda[:N]" or "model[:TARGET]", in this process.
std::unique_ptr<Runtime> open_runtime(std::string_view name);

}  // namespace assay
