#pragma once

#include "resources/kernel.hpp"

namespace assay::resources {

/// Triton keeps NAME.json beside each NAME.cubin, .ptx or .hsaco, and only that says how the kernel is launched. This
/// adds it to the kernels of the module at `path`, if there is such a file.
void add_tritons_launch(const std::string& path, std::vector<Kernel>& kernels);

}  // namespace assay::resources
