#pragma once

#include <memory>
#include <string_view>

#include "runtime/backend.hpp"

namespace assay {

/// The back end of "cuda[:N]", "hsa[:N]", "vulkan[:N]" or "model[:TARGET]", in this process.
std::unique_ptr<Backend> open_backend(std::string_view name);

/// The same, with the default for no name, and messages as from `open_device`. Null for a device over the pipe.
std::unique_ptr<Backend> open_local_backend(std::string_view name);

/// The same, with the defaults of `open_amd_device`.
std::unique_ptr<Backend> open_local_amd_backend(std::string_view name, std::string_view target);

/// What a name means to `open_vulkan_device`.
std::string vulkan_name(std::string_view name);

}  // namespace assay
