#pragma once

#include "io/json_writer.hpp"
#include "resources/occupancy.hpp"

namespace assay::resources {

inline constexpr size_t largest_json_bytes = size_t{256} << 20;

/// Only what `read_kernel` takes.
Json stored_json_of(const Kernel& kernel);

/// That, and all that follows from it. The occupancy is left out unless asked for.
Json json_of(const Kernel& kernel, bool with_occupancy);

Kernel read_kernel(const JsonField& entry);
uint64_t read_warp_size(const JsonField& field);

/// Whole where it can be. It must not be negative.
Json json_of_number(double number);

}  // namespace assay::resources
