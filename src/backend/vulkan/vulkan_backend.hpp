#pragma once

#include "runtime/backend.hpp"

namespace assay::vulkan {

/// Throws an Error that gives only the reason.
std::unique_ptr<Backend> open_backend(int ordinal);

}  // namespace assay::vulkan
