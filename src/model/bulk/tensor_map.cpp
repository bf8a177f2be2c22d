#include "model/bulk/tensor_map.hpp"

#include "support/bits.hpp"
#include "support/fail.hpp"

namespace assay::model::bulk {
namespace {

using Stored = StoredTensorMap;

template <typename... Values>
void require_in_map(bool holds, fmt::format_string<Values...> complaint, Values&&... values) {
    if (!holds) {
        fail(Status::illegal_instruction, "the tensor map is invalid: {}",
             fmt::format(complaint, std::forward<Values>(values)...));
    }
}

ValueType type_of(const Stored& stored) {
    using enum ValueType;
    constexpr std::array types = {u8, u16, u32, s32, u64, s64, f16, f32, f32, f64, bf16};
    require_in_map(stored.type < types.size(), "its type is number {}", unsigned{stored.type});
    return types[stored.type];
}

TensorMap::Dimension dimension_of(const Stored& stored, size_t index, uint64_t unit_bytes) {
    const auto outer_stride = [&](size_t slot) {
        return (bit_field<uint64_t>(stored.high_strides, 4 * slot, 4) << 32 | stored.strides[slot]) * piece_bytes;
    };
    return {.size = int64_t{stored.sizes[index]} + 1,
            .stride_bytes = index == 0 ? unit_bytes : outer_stride(index - 1),
            .step = bit_field<uint32_t>(stored.steps, 3 * index, 3) + 1,
            .box = (index == 0 ? stored.first_box : bit_field(stored.other_boxes, 8 * (index - 1), 8)) + 1U};
}

void read_corners(const Stored& stored, TensorMap& map) {
    constexpr unsigned upper_half = 16;
    constexpr uint32_t most_pixels = 1024;
    require_in_map(stored.pixels < most_pixels, "it takes over {} pixels", most_pixels);
    map.pixels = stored.pixels + 1;
    const unsigned bits = Stored::corner_bits(map.rank);
    for (size_t axis = 0; axis + 2 < map.rank; ++axis) {
        TensorMap::Dimension& dimension = map.dimensions[map.first_axis() + axis];
        dimension.lower_corner = static_cast<int32_t>(sign_extend(stored.other_boxes >> axis * bits, bits));
        dimension.upper_corner =
            static_cast<int32_t>(sign_extend(stored.other_boxes >> (upper_half + axis * bits), bits));
    }
}

}  // namespace

TensorMap read_tensor_map(Batch& batch, size_t lane, uint64_t address) {
    constexpr size_t alignment = 64;
    const auto stored =
        load<Stored>(batch.memory().reach(Space::generic, lane, address, sizeof(Stored), Access::read, alignment));
    batch.memory().label_touch(Touch::Role::description);
    TensorMap map{.address = stored.address,
                  .type = type_of(stored),
                  .rank = stored.rank + 1U,
                  .swizzle_bytes = stored.swizzle == 0 ? 0 : piece_bytes << stored.swizzle,
                  .is_interleaved = stored.interleave != 0,
                  .fills_with_nan = stored.fills_with_nan != 0,
                  .rounds_to_tf32 = stored.rounds_to_tf32 != 0,
                  .flushes_sums = stored.type == Stored::f32_ftz};
    const size_t least_rank = map.is_interleaved || stored.is_im2col != 0 ? 3 : 1;
    require_in_map(map.rank >= least_rank && map.rank <= Stored::most_dimensions,
                   "it has {} dimensions, and must have {} to {}", map.rank, least_rank, Stored::most_dimensions);
    require_in_map(stored.interleave <= 2, "its interleave is number {}", unsigned{stored.interleave});
    require_in_map(!map.fills_with_nan || info(map.type).kind == ValueKind::floating,
                   "only floats can be filled with NaN");
    if (stored.unknown_modes != 0 || stored.unknown_low_flags != 0 || stored.unknown_high_flags != 0 ||
        stored.unknown_steps != 0 || (map.rounds_to_tf32 && map.type != ValueType::f32)) {
        unsupported(
            "the tensor map has flags that the model does not know; make it with the driver's calls, or run it on a "
            "GPU");
    }
    for (size_t index = 0; index < map.rank; ++index) {
        map.dimensions[index] =
            dimension_of(stored, index, map.is_interleaved ? stored.interleave * piece_bytes : info(map.type).bytes());
    }
    if (stored.is_im2col != 0) {
        read_corners(stored, map);
    }
    require_in_map(map.address % piece_bytes == 0, "its address {:#x} is no multiple of {}", map.address, piece_bytes);
    require_in_map(map.row_bytes() % piece_bytes == 0, "a row of its box has {} bytes, which is no multiple of {}",
                   map.row_bytes(), piece_bytes);
    require_in_map(map.swizzle_bytes == 0 || map.row_bytes() <= map.swizzle_bytes,
                   "a row of its box has {} bytes, and its swizzle only {}", map.row_bytes(), map.swizzle_bytes);
    return map;
}

void replace_field(StoredTensorMap& map, MapField field, size_t dimension, uint64_t value) {
    constexpr uint64_t tf32 = 11;  // It and the next are f32 and its flushing twin, with a flag.
    switch (field) {
        case MapField::address: map.address = value; break;
        case MapField::rank: map.rank = value; break;
        case MapField::box: map.set_box(dimension, value); break;
        case MapField::size: map.sizes.at(dimension) = value - 1; break;
        case MapField::stride: map.set_stride(dimension, value); break;
        case MapField::step: map.set_step(dimension, value); break;
        case MapField::interleave: map.interleave = value; break;
        case MapField::swizzle: map.swizzle = value; break;
        case MapField::fill: map.fills_with_nan = value; break;
        case MapField::type:
            map.type = value < tf32 ? value : value - tf32 + Stored::f32;
            map.rounds_to_tf32 |= value < tf32 ? 0 : 1;
    }
}

}  // namespace assay::model::bulk
