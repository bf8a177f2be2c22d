#pragma once

#include "assay/diff.hpp"
#include "jobs/tensor/product_job.hpp"

namespace assay {

struct ProductOptions {
    Seconds timeout = default_timeout;
    Progress progress;  ///< In elements of D.

    /// If set, it gets D's rows in bands from the top, and the result has none.
    std::function<void(const Matrix& band)> take_band;
};

struct ProductResult {
    Matrix d;
    Receipt receipt;
};

/// The matrices are padded with zeros to whole tiles. Each instruction takes the next k's, and the last one's D as its
/// C.
ProductResult multiply(const std::shared_ptr<Device>& device, const ProductJob& job,
                       const ProductOptions& options = {});

}  // namespace assay
