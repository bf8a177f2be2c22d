#pragma once

#include <memory>
#include <string_view>

#include "assay/snippet.hpp"
#include "isa/amdgpu/target.hpp"
#include "runtime/backend.hpp"

namespace assay {

/// The back end of "cuda[:N]", "hsa[:N]", "vulkan[:N]" or "model[:TARGET]", in this process.
std::unique_ptr<Backend> open_backend(std::string_view name);

/// The same, with the default for no name, and messages as from `open_device`. Null for a device over the pipe.
std::unique_ptr<Backend> open_local_backend(std::string_view name);

/// The device that a name means for code in that language. AMD's model is that of `amd_target`.
std::shared_ptr<Device> open_device_for(Isa language, std::string_view name,
                                        std::string_view amd_target = amdgpu::usual_target);

/// Its back end, as from `open_local_backend`.
std::unique_ptr<Backend> open_local_backend_for(Isa language, std::string_view name,
                                                std::string_view amd_target = amdgpu::usual_target);

}  // namespace assay
