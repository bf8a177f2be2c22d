// cuBLAS's products. A last argument that only picks one of its algorithms is left out.

#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include "cuda/blas/handle.hpp"
#include "cuda/blas/product.hpp"
#include "cuda/calls/copy_forms.hpp"
#include "cuda/calls/export.hpp"

namespace assay::libcuda {
namespace {

using Handle = const BlasHandle*;

/// Older callers give a cudaDataType, and cuBLAS still takes that.
ComputeType compute_type_of(int stated, const BlasHandle& handle) {
    const std::map<DataType, ComputeType> of_data = {
        {DataType::f16, ComputeType::f16},         {DataType::f32, ComputeType::f32},
        {DataType::complex_f32, ComputeType::f32}, {DataType::f64, ComputeType::f64},
        {DataType::complex_f64, ComputeType::f64}, {DataType::s32, ComputeType::s32}};
    const auto found = of_data.find(static_cast<DataType>(stated));
    const ComputeType compute = found == of_data.end() ? static_cast<ComputeType>(stated) : found->second;
    return compute == ComputeType::f32 && handle.allows_tf32() ? ComputeType::fast_tf32 : compute;
}

DataType type_of_factors(ComputeType compute, DataType of_result) {
    if (is_complex(of_result)) {
        return of_result;
    }
    switch (compute) {
        case ComputeType::f16:
        case ComputeType::f16_pedantic: return DataType::f16;
        case ComputeType::f64:
        case ComputeType::f64_pedantic: return DataType::f64;
        case ComputeType::s32:
        case ComputeType::s32_pedantic: return DataType::s32;
        default: return DataType::f32;
    }
}

template <bool is_listed>
void multiply_any(Handle handle, int a_operation, int b_operation, int m, int n, int k, const void* alpha, uint64_t a,
                  DataType a_type, int a_step, int64_t a_stride, uint64_t b, DataType b_type, int b_step,
                  int64_t b_stride, const void* beta, uint64_t c, DataType c_type, int c_step, int64_t c_stride,
                  int batches, int stated_compute) {
    const BlasHandle& settings = blas_handle_at(handle);
    if (a_step < std::max(1, a_operation == 0 ? m : k) || b_step < std::max(1, b_operation == 0 ? k : n) ||
        c_step < std::max(1, m)) {
        bad_input("a leading dimension is less than its matrix's rows");
    }
    const ComputeType compute = compute_type_of(stated_compute, settings);
    const auto factor = [&](const void* at) {
        return Factor::at(at, type_of_factors(compute, c_type), settings.has_factors_on_device != 0);
    };
    const StatedMatrix result{c, c_type, 1, c_step, c_stride, is_listed};
    submit_product({m, n, k, batches, StatedMatrix{a, a_type, 1, a_step, a_stride, is_listed}.after(a_operation),
                    StatedMatrix{b, b_type, 1, b_step, b_stride, is_listed}.after(b_operation), result, result,
                    factor(alpha), factor(beta), summation_for(a_type, b_type, compute)},
                   settings.stream);
}

void multiply_listed(Handle handle, int a_operation, int b_operation, int m, int n, int k, const void* alpha,
                     uint64_t a, DataType a_type, int a_step, uint64_t b, DataType b_type, int b_step, const void* beta,
                     uint64_t c, DataType c_type, int c_step, int batches, int compute) {
    multiply_any<true>(handle, a_operation, b_operation, m, n, k, alpha, a, a_type, a_step, 0, b, b_type, b_step, 0,
                       beta, c, c_type, c_step, 0, batches, compute);
}

void multiply_one(Handle handle, int a_operation, int b_operation, int m, int n, int k, const void* alpha, uint64_t a,
                  DataType a_type, int a_step, uint64_t b, DataType b_type, int b_step, const void* beta, uint64_t c,
                  DataType c_type, int c_step, int compute) {
    multiply_any<false>(handle, a_operation, b_operation, m, n, k, alpha, a, a_type, a_step, 0, b, b_type, b_step, 0,
                        beta, c, c_type, c_step, 0, 1, compute);
}

void multiply_in_f32(Handle handle, int a_operation, int b_operation, int m, int n, int k, const void* alpha,
                     uint64_t a, DataType a_type, int a_step, uint64_t b, DataType b_type, int b_step, const void* beta,
                     uint64_t c, DataType c_type, int c_step) {
    multiply_one(handle, a_operation, b_operation, m, n, k, alpha, a, a_type, a_step, b, b_type, b_step, beta, c,
                 c_type, c_step, static_cast<int>(ComputeType::f32));
}

/// As a column. With a negative step, BLAS starts at the far end.
StatedMatrix vector_at(uint64_t address, DataType type, int count, int64_t step) {
    return {address - (step < 0 ? (count - 1) * step * bytes_of(type) : 0), type, step};
}

template <int operation>
void dot_any(Handle handle, int count, uint64_t x, DataType x_type, int x_step, uint64_t y, DataType y_type, int y_step,
             uint64_t result, DataType result_type) {
    const BlasHandle& settings = blas_handle_at(handle);
    const size_t bytes = bytes_of(result_type);
    const std::shared_ptr<Allocation> own =
        settings.has_factors_on_device != 0 ? nullptr : allocate(Allocation::Kind::device, bytes);
    const StatedMatrix target{own ? own->address : result, result_type};
    submit_product({1, 1, std::max(count, 0), 1, vector_at(x, x_type, count, x_step).after(operation),
                    vector_at(y, y_type, count, y_step), target, target},
                   settings.stream);
    if (own) {
        stream_at(settings.stream)->submit(copy_of_bytes(result, own->address, bytes, CopyKind::device_to_host));
        stream_at(settings.stream)->synchronize();
    }
}

/// The calls whose name has the type.
template <DataType type>
struct Typed {
    static void strided(Handle handle, int a_operation, int b_operation, int m, int n, int k, const void* alpha,
                        uint64_t a, int a_step, int64_t a_stride, uint64_t b, int b_step, int64_t b_stride,
                        const void* beta, uint64_t c, int c_step, int64_t c_stride, int batches) {
        multiply_any<false>(handle, a_operation, b_operation, m, n, k, alpha, a, type, a_step, a_stride, b, type,
                            b_step, b_stride, beta, c, type, c_step, c_stride, batches, static_cast<int>(type));
    }

    static void listed(Handle handle, int a_operation, int b_operation, int m, int n, int k, const void* alpha,
                       uint64_t a, int a_step, uint64_t b, int b_step, const void* beta, uint64_t c, int c_step,
                       int batches) {
        multiply_listed(handle, a_operation, b_operation, m, n, k, alpha, a, type, a_step, b, type, b_step, beta, c,
                        type, c_step, batches, static_cast<int>(type));
    }

    static void one(Handle handle, int a_operation, int b_operation, int m, int n, int k, const void* alpha, uint64_t a,
                    int a_step, uint64_t b, int b_step, const void* beta, uint64_t c, int c_step) {
        strided(handle, a_operation, b_operation, m, n, k, alpha, a, a_step, 0, b, b_step, 0, beta, c, c_step, 0, 1);
    }

    static void by_vector(Handle handle, int operation, int m, int n, const void* alpha, uint64_t a, int a_step,
                          uint64_t x, int x_step, const void* beta, uint64_t y, int y_step) {
        const BlasHandle& settings = blas_handle_at(handle);
        if (a_step < std::max(1, m) || x_step == 0 || y_step == 0) {
            bad_input("the leading dimension is less than the matrix's rows, or a step is 0");
        }
        const auto [rows, depth] = operation == 0 ? std::pair(m, n) : std::pair(n, m);
        const auto factor = [&](const void* at) { return Factor::at(at, type, settings.has_factors_on_device != 0); };
        const StatedMatrix result = vector_at(y, type, rows, y_step);
        submit_product({rows, depth == 0 ? 0 : 1, depth, 1, StatedMatrix{a, type, 1, a_step}.after(operation),
                        vector_at(x, type, depth, x_step), result, result, factor(alpha), factor(beta)},
                       settings.stream);
    }

    template <int operation>
    static void dot(Handle handle, int count, uint64_t x, int x_step, uint64_t y, int y_step, uint64_t result) {
        dot_any<operation>(handle, count, x, type, x_step, y, type, y_step, result, type);
    }
};

constexpr int transposed = 1;
constexpr int conjugated = 2;

}  // namespace

#define ASSAY_TYPED_PRODUCTS(letter, type)                                          \
    ASSAY_BLAS(cublas##letter##gemmStridedBatched, Typed<DataType::type>::strided); \
    ASSAY_BLAS(cublas##letter##gemmBatched, Typed<DataType::type>::listed);         \
    ASSAY_BLAS(cublas##letter##gemm_v2, Typed<DataType::type>::one);                \
    ASSAY_BLAS(cublas##letter##gemv_v2, Typed<DataType::type>::by_vector)

ASSAY_TYPED_PRODUCTS(S, f32);
ASSAY_TYPED_PRODUCTS(D, f64);
ASSAY_TYPED_PRODUCTS(C, complex_f32);
ASSAY_TYPED_PRODUCTS(Z, complex_f64);
ASSAY_BLAS(cublasHgemm, Typed<DataType::f16>::one);
ASSAY_BLAS(cublasHgemmBatched, Typed<DataType::f16>::listed);
ASSAY_BLAS(cublasHgemmStridedBatched, Typed<DataType::f16>::strided);
ASSAY_BLAS(cublasSgemmEx, multiply_in_f32);
ASSAY_BLAS(cublasGemmEx, multiply_one);
ASSAY_BLAS(cublasGemmBatchedEx, multiply_listed);
ASSAY_BLAS(cublasGemmStridedBatchedEx, multiply_any<false>);
ASSAY_BLAS(cublasSdot_v2, Typed<DataType::f32>::dot<transposed>);
ASSAY_BLAS(cublasDdot_v2, Typed<DataType::f64>::dot<transposed>);
ASSAY_BLAS(cublasCdotu_v2, Typed<DataType::complex_f32>::dot<transposed>);
ASSAY_BLAS(cublasCdotc_v2, Typed<DataType::complex_f32>::dot<conjugated>);
ASSAY_BLAS(cublasZdotu_v2, Typed<DataType::complex_f64>::dot<transposed>);
ASSAY_BLAS(cublasZdotc_v2, Typed<DataType::complex_f64>::dot<conjugated>);
ASSAY_BLAS(cublasDotEx, dot_any<transposed>);
ASSAY_BLAS(cublasDotcEx, dot_any<conjugated>);

}  // namespace assay::libcuda
