#pragma once

#include "cuda/state/stream.hpp"

namespace assay::libcuda {

/// A cublasHandle_t, which also serves as a cublasLtHandle_t.
struct BlasHandle {
    const Stream* stream = nullptr;
    int math_mode = 0;
    int has_factors_on_device = 0;

    [[nodiscard]] bool allows_tf32() const {
        constexpr int mode_bits = 15;
        constexpr int tf32_mode = 3;
        return (math_mode & mode_bits) == tf32_mode;
    }
};

BlasHandle& blas_handle_at(const BlasHandle* handle);

}  // namespace assay::libcuda
