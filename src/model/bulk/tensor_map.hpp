#pragma once

#include <array>

#include "assay/value_type.hpp"
#include "model/core/batch.hpp"
#include "runtime/tensor_map/stored_map.hpp"

namespace assay::model::bulk {

inline constexpr uint32_t piece_bytes = StoredTensorMap::piece_bytes;

/// Dimension 0 is the one whose elements are neighbours. In an interleaved tensor it counts slices of the channels, and
/// the dimension before the last picks among those.
struct TensorMap {
    struct Dimension {
        int64_t size = 1;
        uint64_t stride_bytes = 0;
        uint32_t step = 1;  ///< A copy takes every so many elements.
        uint32_t box = 1;

        // For an axis of im2col's images.
        int32_t lower_corner = 0;
        int32_t upper_corner = 0;
    };

    uint64_t address = 0;
    ValueType type = ValueType::u8;
    size_t rank = 1;
    std::array<Dimension, StoredTensorMap::most_dimensions> dimensions;
    uint32_t swizzle_bytes = 0;  ///< The width of the rows whose pieces change places in shared memory, or 0.
    uint32_t pixels = 0;         ///< Only for im2col.
    bool is_interleaved = false;
    bool fills_with_nan = false;
    bool rounds_to_tf32 = false;
    bool flushes_sums = false;

    /// The dimensions of im2col's images start here, and leave out two.
    [[nodiscard]] size_t first_axis() const { return is_interleaved ? 0 : 1; }

    /// Those that lie together in both memories.
    [[nodiscard]] uint32_t row_bytes() const {
        return (is_interleaved ? 1 : dimensions[0].box) * dimensions[0].stride_bytes;
    }
};

/// At a generic address. Throws a fault for a map that no chip takes, and an Error for one that the model lacks.
TensorMap read_tensor_map(Batch& batch, size_t lane, uint64_t address);

enum class MapField : uint8_t { address, rank, box, size, stride, step, type, interleave, swizzle, fill };

/// As `tensormap.replace` does, with its numbers for the values.
void replace_field(StoredTensorMap& map, MapField field, size_t dimension, uint64_t value);

}  // namespace assay::model::bulk
