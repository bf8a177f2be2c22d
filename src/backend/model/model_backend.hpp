#pragma once

#include <memory>
#include <string_view>

#include "runtime/backend.hpp"

namespace assay::model {

/// No target means sm_90a.
std::unique_ptr<Backend> open_backend(std::string_view target);

class AddressSpace;

/// Hopper, over memory that the caller reaches too. An allocation may have up to `total_bytes`, whatever this machine
/// has.
std::unique_ptr<Backend> open_hopper_over(std::shared_ptr<AddressSpace> memory, size_t total_bytes);

}  // namespace assay::model
