#pragma once

#include "lang/platform.hpp"

namespace assay::cuda {

const Platform& platform();

}  // namespace assay::cuda
