#pragma once

#include "assay/probe.hpp"
#include "io/matrix.hpp"
#include "lang/product_form.hpp"

namespace assay {

/// D = A x B + C.
struct ProductJob {
    ProductForm form;
    Matrix a;
    Matrix b;
    Matrix c;  ///< Empty for zeros.

    /// Throws an Error for shapes that do not fit, and for values past a narrow integer's range.
    void validate() const;
};

struct ProductResult {
    Matrix d;
    Receipt receipt;
};

/// The matrices are padded with zeros to whole tiles. Each instruction takes the next k's, and the last one's D as its
/// C.
ProductResult multiply(const std::shared_ptr<Device>& device, const ProductJob& job, Seconds timeout = default_timeout);

}  // namespace assay
