#pragma once

#include <string_view>

namespace assay::cuda {

/// CUDA's calls take a module by its start alone. This is the PTX, cubin or fatbin there, or behind nvcc's wrapper.
std::string_view image_at(const void* start);

/// Whether that is nvcc's wrapper, whose fatbin stays in the program's memory.
bool is_wrapper(const void* start);

}  // namespace assay::cuda
