#pragma once

#include "runtime/backend.hpp"

namespace assay::hsa {

std::unique_ptr<Backend> open_backend(int ordinal);

}  // namespace assay::hsa
