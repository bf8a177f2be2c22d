#pragma once

#include <optional>

#include "cuda/blas/sums.hpp"
#include "cuda/state/stream.hpp"

namespace assay::libcuda {

/// cublasComputeType_t
enum class ComputeType {
    f16 = 64,
    f16_pedantic,
    f32 = 68,
    f32_pedantic,
    f64,
    f64_pedantic,
    s32,
    s32_pedantic,
    fast_f16,
    fast_bf16,
    fast_tf32 = 77
};

/// Throws an Error for types that do not go together.
Summation summation_for(DataType a, DataType b, ComputeType compute);

/// Alpha or beta. One on the host is read at the call, and one on the device when the product runs.
struct Factor {
    static Factor at(const void* pointer, DataType type, bool is_on_device);

    Number value = 1;
    std::optional<StatedMatrix> on_device;
};

/// D = d_scale x activation(alpha x a_scale x b_scale x A x B + beta x c_scale x C + bias).
/// The scales and the bias are matrices of D's size, with a step of 0 where they do not vary.
struct Product {
    enum class Activation : uint8_t { none, relu, gelu };

    int64_t rows = 0;
    int64_t columns = 0;
    int64_t depth = 0;
    int64_t batches = 1;
    StatedMatrix a;
    StatedMatrix b;
    StatedMatrix c;
    StatedMatrix d;
    Factor alpha;
    Factor beta{0};
    Summation summation;

    std::optional<StatedMatrix> a_scale;
    std::optional<StatedMatrix> b_scale;
    std::optional<StatedMatrix> c_scale;
    std::optional<StatedMatrix> d_scale;
    std::optional<StatedMatrix> bias;
    Activation activation = Activation::none;
    std::optional<StatedMatrix> before_activation;  ///< Gets those values.
    std::optional<StatedMatrix> largest;            ///< Gets the largest magnitude before `d_scale`.
};

/// Each time that it runs, it is logged under the name of the present call.
void submit_product(const Product& product, const Stream* stream);

}  // namespace assay::libcuda
