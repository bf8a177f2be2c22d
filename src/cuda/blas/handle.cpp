#include "cuda/blas/handle.hpp"

#include <algorithm>
#include <map>
#include <memory>

#include "cuda/calls/copy_forms.hpp"
#include "cuda/calls/export.hpp"
#include "cuda/state/handles.hpp"

namespace assay::libcuda {
namespace {

constexpr int blas_version = 130100;

void create_handle(BlasHandle** handle) {
    context();
    given(handle) = Handles<BlasHandle>::add(std::make_shared<BlasHandle>());
}

void destroy_handle(const BlasHandle* handle) {
    Handles<BlasHandle>::remove(handle, Code::not_initialised);
}

template <auto member>
struct Setting;

template <typename Value, Value BlasHandle::*member>
struct Setting<member> {
    static void set(const BlasHandle* handle, Value value) { blas_handle_at(handle).*member = value; }
    static void get(const BlasHandle* handle, Value* value) { given(value) = blas_handle_at(handle).*member; }
};

void copy_matrix(int rows, int columns, int element_bytes, uint64_t from, int from_step, uint64_t to, int to_step) {
    if (rows < 0 || columns < 0 || std::min({element_bytes, from_step, to_step}) <= 0) {
        bad_input("a size or a step is out of range");
    }
    const auto bytes = [element_bytes](size_t elements) { return elements * element_bytes; };
    const std::shared_ptr<Stream> stream = stream_at(nullptr);
    stream->submit(copy_of_rows(to, bytes(to_step), from, bytes(from_step), bytes(rows), columns, CopyKind::inferred));
    stream->synchronize();
}

void copy_vector(int count, int element_bytes, uint64_t from, int from_step, uint64_t to, int to_step) {
    copy_matrix(1, count, element_bytes, from, from_step, to, to_step);
}

const char* name_of_status(int status) {
    static const std::map<int, const char*> names = {
        {0, "CUBLAS_STATUS_SUCCESS"},           {1, "CUBLAS_STATUS_NOT_INITIALIZED"},
        {3, "CUBLAS_STATUS_ALLOC_FAILED"},      {7, "CUBLAS_STATUS_INVALID_VALUE"},
        {13, "CUBLAS_STATUS_EXECUTION_FAILED"}, {15, "CUBLAS_STATUS_NOT_SUPPORTED"}};
    return names.contains(status) ? names.at(status) : "an unknown status";
}

}  // namespace

BlasHandle& blas_handle_at(const BlasHandle* handle) {
    return *Handles<BlasHandle>::find(handle, Code::not_initialised);
}

ASSAY_BLAS(cublasCreate_v2, create_handle);
ASSAY_BLAS(cublasLtCreate, create_handle);
ASSAY_BLAS(cublasDestroy_v2, destroy_handle);
ASSAY_BLAS(cublasLtDestroy, destroy_handle);
ASSAY_BLAS(cublasSetStream_v2, Setting<&BlasHandle::stream>::set);
ASSAY_BLAS(cublasGetStream_v2, Setting<&BlasHandle::stream>::get);
ASSAY_BLAS(cublasSetMathMode, Setting<&BlasHandle::math_mode>::set);
ASSAY_BLAS(cublasGetMathMode, Setting<&BlasHandle::math_mode>::get);
ASSAY_BLAS(cublasSetPointerMode_v2, Setting<&BlasHandle::has_factors_on_device>::set);
ASSAY_BLAS(cublasGetPointerMode_v2, Setting<&BlasHandle::has_factors_on_device>::get);
ASSAY_BLAS(cublasGetVersion_v2, [](const BlasHandle*, int* version) { given(version) = blas_version; });
ASSAY_AS_IT_IS(cublasLtGetVersion, [] { return size_t{blas_version}; });
ASSAY_AS_IT_IS(cublasGetStatusName, name_of_status);
ASSAY_AS_IT_IS(cublasGetStatusString, name_of_status);
ASSAY_AS_IT_IS(cublasLtGetStatusName, name_of_status);
ASSAY_AS_IT_IS(cublasLtGetStatusString, name_of_status);
ASSAY_BLAS(cublasSetMatrix, copy_matrix);
ASSAY_BLAS(cublasGetMatrix, copy_matrix);
ASSAY_BLAS(cublasSetVector, copy_vector);
ASSAY_BLAS(cublasGetVector, copy_vector);

// These only guide cuBLAS's choice of kernels.
ASSAY_BLAS(cublasSetWorkspace_v2, [](const BlasHandle* handle) { blas_handle_at(handle); });
ASSAY_BLAS(cublasSetAtomicsMode, body_of_cublasSetWorkspace_v2);
ASSAY_BLAS(cublasSetSmCountTarget, body_of_cublasSetWorkspace_v2);

}  // namespace assay::libcuda
