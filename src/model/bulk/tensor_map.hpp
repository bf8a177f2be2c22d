#pragma once

// The 128 bytes that describe a tensor and a box in it. The layout is what ptxas makes of `tensormap.replace`.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "assay/value_type.hpp"

namespace assay::model::bulk {

/// Dimension 0 is the one whose elements are neighbours.
struct TensorMap {
    static constexpr size_t bytes = 128;
    static constexpr size_t alignment = 64;
    static constexpr size_t most_dimensions = 5;

    struct Dimension {
        uint64_t size = 1;
        uint64_t stride_bytes = 0;
        uint32_t box = 1;
        uint32_t step = 1;  ///< The box has every so many elements.
    };

    uint64_t address = 0;
    ValueType type = ValueType::u8;
    size_t rank = 1;
    std::array<Dimension, most_dimensions> dimensions;
    uint32_t swizzle_bytes = 0;  ///< The width of the rows whose pieces change places in shared memory, or 0.
    bool fills_with_nan = false;

    [[nodiscard]] uint32_t row_bytes() const { return dimensions[0].box * dimensions[0].stride_bytes; }
};

/// The unit of alignment, and of a swizzle.
inline constexpr uint32_t piece_bytes = 16;

/// Throws a fault for a map that no chip takes, and an Error for one that the model lacks.
TensorMap read_tensor_map(std::span<const std::byte, TensorMap::bytes> bytes);

}  // namespace assay::model::bulk
