// Warp-specialised products of CUTLASS with multicast. Build it with
// -gencode=arch=compute_90a,code=sm_90a --expt-relaxed-constexpr, and the headers of PyPI's nvidia-cutlass.

#include <cutlass/cutlass.h>
#include <cutlass/gemm/device/gemm_universal_adapter.h>

#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/kernel/gemm_universal.hpp>
#include <random>
#include <vector>

#include "digest.hpp"

using cute::_1;
using cute::_128;
using cute::_2;
using cute::_64;
using cute::Shape;
using cutlass::layout::ColumnMajor;
using cutlass::layout::RowMajor;

template <typename Element>
Element* random_matrix(size_t elements) {
    static std::mt19937 random(1);
    std::vector<Element> values(elements);
    for (Element& value : values) {
        value = Element(std::normal_distribution<float>()(random));
    }
    Element* matrix = nullptr;
    cudaMalloc(&matrix, elements * sizeof(Element));
    cudaMemcpy(matrix, values.data(), elements * sizeof(Element), cudaMemcpyHostToDevice);
    return matrix;
}

/// With fewer blocks than tiles, each takes several.
template <typename Element, typename Tile, typename Cluster, typename Schedule, typename EpilogueSchedule>
bool multiply(int m, int n, int k, int most_blocks) {
    using Result = cutlass::bfloat16_t;
    using Chip = cutlass::arch::Sm90;
    using Unit = cutlass::arch::OpClassTensorOp;
    constexpr int alignment = 16 / sizeof(Element);
    using Epilogue = typename cutlass::epilogue::collective::CollectiveBuilder<
        Chip, Unit, Tile, Cluster, cutlass::epilogue::collective::EpilogueTileAuto, float, float, Result, RowMajor, 8,
        Result, RowMajor, 8, EpilogueSchedule>::CollectiveOp;
    using Stages = cutlass::gemm::collective::StageCountAutoCarveout<sizeof(typename Epilogue::SharedStorage)>;
    using Loop = typename cutlass::gemm::collective::CollectiveBuilder<Chip, Unit, Element, RowMajor, alignment,
                                                                       Element, ColumnMajor, alignment, float, Tile,
                                                                       Cluster, Stages, Schedule>::CollectiveOp;
    using Kernel = cutlass::gemm::kernel::GemmUniversal<Shape<int, int, int, int>, Loop, Epilogue>;
    using Gemm = cutlass::gemm::device::GemmUniversalAdapter<Kernel>;

    const auto rows_of = [](int64_t length) { return cute::make_stride(length, _1{}, int64_t{0}); };
    const typename Gemm::Arguments arguments{
        cutlass::gemm::GemmUniversalMode::kGemm,
        {m, n, k, 1},
        {random_matrix<Element>(m * k), rows_of(k), random_matrix<Element>(n * k), rows_of(k)},
        {{1.5F, 0.25F}, random_matrix<Result>(m * n), rows_of(n), random_matrix<Result>(m * n), rows_of(n)},
        {0, most_blocks}};
    void* workspace = nullptr;
    cudaMalloc(&workspace, Gemm::get_workspace_size(arguments));
    const bool has_launched = Gemm().run(arguments, workspace) == cutlass::Status::kSuccess;
    std::vector<Result> result(m * n);
    cudaMemcpy(result.data(), arguments.epilogue.ptr_D, result.size() * sizeof(Result), cudaMemcpyDeviceToHost);
    show_digest("product", result.data(), result.size() * sizeof(Result));
    return has_launched;
}

int main() {
    using namespace cutlass::gemm;
    const bool has_launched =
        multiply<cutlass::half_t, Shape<_128, _128, _64>, Shape<_2, _2, _1>, KernelTmaWarpSpecializedCooperative,
                 cutlass::epilogue::TmaWarpSpecializedCooperative>(504, 520, 712, 8) &&
        multiply<cutlass::float_e4m3_t, Shape<_64, _128, _128>, Shape<_2, _1, _1>, KernelTmaWarpSpecializedPingpong,
                 cutlass::epilogue::TmaWarpSpecialized>(1280, 1024, 400, 132);
    return has_launched ? cudaDeviceSynchronize() : 1;
}
