#include "model/bulk/tensor_map.hpp"

#include <string_view>

#include "support/bits.hpp"
#include "support/fail.hpp"

namespace assay::model::bulk {
namespace {

/// The start of a map. Sizes, steps and the rank are stored less one. The driver also writes hints after this, which a
/// map that a kernel made does without.
struct StoredMap {
    uint64_t address;

    uint32_t mode : 4;  // 0 for tiled
    uint32_t rank : 3;
    uint32_t type : 4;
    uint32_t interleave : 2;
    uint32_t swizzle : 2;
    uint32_t fills_with_nan : 1;
    uint32_t rounds_to_tf32 : 1;
    uint32_t cache_promotion : 2;
    uint32_t unknown_low_flags : 2;
    uint32_t is_large : 1;
    uint32_t unknown_high_flags : 10;

    std::array<uint32_t, 4> strides;  // In pieces, from dimension 1 on.
    uint32_t high_strides;            // Four more bits for each.
    std::array<uint32_t, 5> sizes;
    uint32_t steps : 15;  // Three bits for each.
    uint32_t unknown_steps : 9;
    uint32_t first_box : 8;
    std::array<uint8_t, 4> other_boxes;
};

static_assert(offsetof(StoredMap, other_boxes) == 0x38);

void refuse_if(bool holds, std::string_view what) {
    if (holds) {
        unsupported("the tensor map has {}, which the model lacks; run it on a GPU", what);
    }
}

ValueType type_of(const StoredMap& stored) {
    using enum ValueType;
    constexpr unsigned flushed_f32 = 8;
    constexpr std::array types = {u8, u16, u32, s32, u64, s64, f16, f32, f32, f64, bf16};
    if (stored.type >= types.size()) {
        fault("the tensor map is invalid: its type is number {}; make it with cuTensorMapEncodeTiled",
              unsigned{stored.type});
    }
    refuse_if(stored.rounds_to_tf32 != 0 || stored.type == flushed_f32, "a type that rounds or flushes f32");
    return types[stored.type];
}

TensorMap::Dimension dimension_of(const StoredMap& stored, size_t index, uint64_t element_bytes) {
    const auto outer_stride = [&](size_t slot) {
        return (bit_field<uint64_t>(stored.high_strides, 4 * slot, 4) << 32 | stored.strides[slot]) * piece_bytes;
    };
    return {.size = uint64_t{stored.sizes[index]} + 1,
            .stride_bytes = index == 0 ? element_bytes : outer_stride(index - 1),
            .box = (index == 0 ? stored.first_box : stored.other_boxes[index - 1]) + 1U,
            .step = bit_field<uint32_t>(stored.steps, 3 * index, 3) + 1};
}

void require_valid(const TensorMap& map) {
    if (map.address % piece_bytes != 0) {
        fault("the tensor map is invalid: its address {:#x} is no multiple of {}", map.address, piece_bytes);
    }
    if (map.row_bytes() % piece_bytes != 0) {
        fault("the tensor map is invalid: a row of its box has {} bytes, which is no multiple of {}", map.row_bytes(),
              piece_bytes);
    }
    if (map.swizzle_bytes != 0 && map.row_bytes() > map.swizzle_bytes) {
        fault("the tensor map is invalid: a row of its box has {} bytes, and its swizzle only {}", map.row_bytes(),
              map.swizzle_bytes);
    }
}

}  // namespace

TensorMap read_tensor_map(std::span<const std::byte, TensorMap::bytes> bytes) {
    const auto stored = load<StoredMap>(bytes.data());
    if (stored.rank >= TensorMap::most_dimensions) {
        fault("the tensor map is invalid: it has {} dimensions, and the limit is {}", stored.rank + 1U,
              TensorMap::most_dimensions);
    }
    refuse_if(stored.mode != 0, "a mode other than tiled, such as im2col");
    refuse_if(stored.interleave != 0, "an interleaved layout");
    refuse_if(stored.unknown_low_flags != 0 || stored.unknown_high_flags != 0 || stored.unknown_steps != 0,
              "flags of unknown meaning");

    TensorMap map{.address = stored.address,
                  .type = type_of(stored),
                  .rank = stored.rank + 1U,
                  .swizzle_bytes = stored.swizzle == 0 ? 0 : piece_bytes << stored.swizzle,
                  .fills_with_nan = stored.fills_with_nan != 0};
    for (size_t index = 0; index < map.rank; ++index) {
        map.dimensions[index] = dimension_of(stored, index, info(map.type).bytes());
    }
    require_valid(map);
    refuse_if(map.row_bytes() < map.swizzle_bytes, "a box that is narrower than its swizzle");
    refuse_if(map.dimensions[0].step != 1, "an element stride in its first dimension");
    return map;
}

}  // namespace assay::model::bulk
