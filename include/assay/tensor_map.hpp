#pragma once

// The descriptors of Hopper's tensor copies. They have the very bytes that NVIDIA's driver makes, so one map serves a
// GPU and the model. Dimension 0 is the one whose elements are neighbours.

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "assay/memory.hpp"

namespace assay {

/// A kernel takes it by value, or reads it from global or constant memory.
struct alignas(64) TensorMap {
    std::array<std::byte, 128> bytes{};
};

struct Tensor {
    /// In the order of CUDA's CUtensorMapDataType. A load rounds tf32, and a sum of an ftz type flushes subnormals.
    enum class Type : uint8_t { u8, u16, u32, s32, u64, s64, f16, f32, f64, bf16, f32_ftz, tf32, tf32_ftz };

    Type type = Type::u8;
    DevicePointer start;
    std::vector<uint64_t> sizes;         ///< Of one to five dimensions.
    std::vector<uint64_t> stride_bytes;  ///< From dimension 1 on.
    std::vector<uint32_t> steps;         ///< A copy takes every so many elements. Empty for all of them.
    uint32_t interleave_bytes = 0;       ///< Or 16 or 32.
    uint32_t swizzle_bytes = 0;          ///< Or 32, 64 or 128.
    uint32_t promotion_bytes = 0;        ///< Or 64, 128 or 256. It is a hint for the cache.
    bool fills_with_nan = false;         ///< Otherwise a load gives zeros outside the tensor.
};

/// What a copy in im2col mode takes of a batch of images.
struct PixelColumn {
    /// For each axis of an image, the first and the last place of the filter, relative to the first and the last pixel.
    std::vector<int32_t> lower_corner;
    std::vector<int32_t> upper_corner;
    uint32_t channels = 0;
    uint32_t pixels = 0;
};

/// Each throws an Error that names the cause for what the driver would refuse.
TensorMap make_tiled_map(const Tensor& tensor, const std::vector<uint32_t>& box);
TensorMap make_im2col_map(const Tensor& tensor, const PixelColumn& column);

}  // namespace assay
