#pragma once

// Each reads the kernels of one module, and leaves `name` and `file` to the caller.

#include "resources/kernel.hpp"

namespace assay::resources {

std::vector<Kernel> cubin_kernels(std::string_view bytes);

std::vector<Kernel> code_object_kernels(std::string_view bytes);

}  // namespace assay::resources
