#pragma once

#include <memory>
#include <string_view>

#include "lang/platform.hpp"
#include "runtime/backend.hpp"

namespace assay {

/// The back end of a GPU or a model, in this process.
std::unique_ptr<Backend> open_backend(std::string_view name);

/// The same, with the default for no name, and messages as from `open_device`. Null for a device over the pipe.
std::unique_ptr<Backend> open_local_backend(std::string_view name);

/// The device that a name means for a platform's code. `target` chooses among its models.
std::shared_ptr<Device> open_device_for(const Platform& platform, std::string_view name, std::string_view target = {});

/// Its back end, as from `open_local_backend`.
std::unique_ptr<Backend> open_local_backend_for(const Platform& platform, std::string_view name,
                                                std::string_view target = {});

/// Whether a name means different devices for different platforms.
bool depends_on_platform(std::string_view name);

/// False if opening it is sure to load no GPU's driver into this process.
bool may_be_gpu(const Platform& platform, std::string_view name);

}  // namespace assay
