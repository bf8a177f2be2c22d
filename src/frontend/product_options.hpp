#pragma once

#include "frontend/option.hpp"
#include "jobs/tensor/product_request.hpp"

namespace assay::frontend {

/// All but the matrices.
Options product_options(ProductRequest& request);

}  // namespace assay::frontend
