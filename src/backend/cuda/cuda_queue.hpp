#pragma once

#include "backend/cuda/driver.hpp"
#include "runtime/backend.hpp"

namespace assay::cuda {

std::unique_ptr<Queue> make_queue(Context context);
std::unique_ptr<Marker> make_marker(Context context, bool timed);

}  // namespace assay::cuda
