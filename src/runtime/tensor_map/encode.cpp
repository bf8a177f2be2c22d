#include <algorithm>
#include <bit>
#include <string_view>
#include <vector>

#include "assay/tensor_map.hpp"
#include "runtime/tensor_map/stored_map.hpp"
#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

using Stored = StoredTensorMap;

constexpr uint32_t longest_side = 256;

template <typename... Values>
void require_of_map(bool holds, fmt::format_string<Values...> complaint, Values&&... values) {
    if (!holds) {
        fail(Status::invalid_value, "the tensor map is invalid: {}",
             fmt::format(complaint, std::forward<Values>(values)...));
    }
}

uint32_t bytes_of(Tensor::Type type) {
    constexpr uint8_t bytes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
    require_of_map(type <= Tensor::Type::tf32_ftz, "there is no type {}", static_cast<int>(type));
    return bytes[static_cast<size_t>(type)];
}

Stored::Type stored_type(Tensor::Type type) {
    using enum Stored::Type;
    constexpr Stored::Type types[] = {u8, u16, u32, s32, u64, s64, f16, f32, f64, bf16, f32_ftz, f32, f32_ftz};
    return types[static_cast<size_t>(type)];
}

uint32_t number_among(std::initializer_list<uint32_t> choices, uint32_t bytes, std::string_view what) {
    const auto* const found = std::ranges::find(choices, bytes);
    require_of_map(found != choices.end(), "its {} is {} bytes; choose among {}", what, bytes,
                   fmt::join(choices, ", "));
    return found - choices.begin();
}

uint32_t step_along(const Tensor& tensor, size_t dimension) {
    return tensor.steps.empty() ? 1 : tensor.steps[dimension];
}

void put_dimensions(Stored& stored, const Tensor& tensor) {
    constexpr uint64_t largest_size = uint64_t{1} << 32;
    constexpr uint64_t stride_limit = uint64_t{1} << 40;
    constexpr uint64_t address_limit = uint64_t{1} << 57;
    constexpr uint32_t longest_step = 8;
    const uint32_t alignment = std::max(tensor.interleave_bytes, Stored::piece_bytes);
    require_of_map(tensor.start.address % alignment == 0 && tensor.start.address < address_limit,
                   "its address {:#x} must be a multiple of {}, and below 2^57", tensor.start.address, alignment);
    stored.address = tensor.start.address;
    for (size_t index = 0; index < tensor.sizes.size(); ++index) {
        const uint64_t size = tensor.sizes[index];
        const uint32_t step = step_along(tensor, index);
        require_of_map(size != 0 && size <= largest_size, "dimension {} has {} elements; it must have 1 to 2^32", index,
                       size);
        require_of_map(step != 0 && step <= longest_step, "dimension {} has the step {}; choose 1 to {}", index, step,
                       longest_step);
        stored.sizes[index] = size - 1;
        stored.set_step(index, step);
    }
    for (size_t slot = 0; slot < tensor.stride_bytes.size(); ++slot) {
        const uint64_t stride = tensor.stride_bytes[slot];
        require_of_map(stride % alignment == 0 && stride < stride_limit,
                       "dimension {} has a stride of {} bytes; it must be a multiple of {}, and below 2^40", slot + 1,
                       stride, alignment);
        stored.set_stride(slot, stride);
    }
}

/// All that the two modes share. `width` is the side along dimension 0.
Stored stored_tensor(const Tensor& tensor, size_t least_rank, uint32_t width) {
    const size_t rank = tensor.sizes.size();
    require_of_map(rank >= least_rank && rank <= Stored::most_dimensions, "it has {}, and must have {} to {}",
                   counted(rank, "dimension"), least_rank, Stored::most_dimensions);
    require_of_map(tensor.stride_bytes.size() == rank - 1 && (tensor.steps.empty() || tensor.steps.size() == rank),
                   "it needs a stride for each dimension but the first, and a step for each or for none");
    const uint64_t row_bytes = uint64_t{width} * bytes_of(tensor.type);
    require_of_map(width != 0 && width <= longest_side && row_bytes % Stored::piece_bytes == 0,
                   "a row of its box has {} and {}; it must have 1 to {} elements, and a multiple of {} bytes",
                   counted(width, "element"), counted(row_bytes, "byte"), longest_side, Stored::piece_bytes);
    require_of_map(tensor.swizzle_bytes == 0 || tensor.interleave_bytes != 0 || row_bytes <= tensor.swizzle_bytes,
                   "a row of its box has {} bytes, and its swizzle only {}", row_bytes, tensor.swizzle_bytes);
    require_of_map(!tensor.fills_with_nan || tensor.type >= Tensor::Type::f16, "only floats can be filled with NaN");

    Stored stored{};
    stored.rank = rank - 1;
    stored.type = stored_type(tensor.type);
    stored.interleave = number_among({0, 16, 32}, tensor.interleave_bytes, "interleave");
    stored.swizzle = number_among({0, 32, 64, 128}, tensor.swizzle_bytes, "swizzle");
    stored.cache_promotion = number_among({0, 64, 128, 256}, tensor.promotion_bytes, "promotion");
    stored.fills_with_nan = tensor.fills_with_nan ? 1 : 0;
    stored.rounds_to_tf32 = tensor.type >= Tensor::Type::tf32 ? 1 : 0;
    stored.pattern_bytes = tensor.swizzle_bytes == 0 ? Stored::piece_bytes : 8 * tensor.swizzle_bytes;
    stored.set_box(0, width);
    put_dimensions(stored, tensor);
    return stored;
}

TensorMap finished(Stored stored, uint64_t box_bytes) {
    constexpr uint64_t shared_bytes_of_a_multiprocessor = 228 << 10;
    require_of_map(box_bytes <= shared_bytes_of_a_multiprocessor, "its box has {}, which no shared memory holds",
                   counted(box_bytes, "byte"));
    stored.box_bytes = box_bytes;
    return std::bit_cast<TensorMap>(stored);
}

}  // namespace

TensorMap make_tiled_map(const Tensor& tensor, const std::vector<uint32_t>& box) {
    require_of_map(!box.empty() && box.size() == tensor.sizes.size(), "it has {}, and its box {}",
                   counted(tensor.sizes.size(), "dimension"), box.size());
    Stored stored = stored_tensor(tensor, tensor.interleave_bytes == 0 ? 1 : 3, box.front());
    uint64_t box_bytes = bytes_of(tensor.type);
    for (size_t index = 0; index < box.size(); ++index) {
        require_of_map(box[index] != 0 && box[index] <= longest_side, "side {} of its box is {}; choose 1 to {}", index,
                       box[index], longest_side);
        stored.set_box(index, box[index]);
        box_bytes *= box[index] / step_along(tensor, index);
    }
    return finished(stored, box_bytes);
}

TensorMap make_im2col_map(const Tensor& tensor, const PixelColumn& column) {
    constexpr uint32_t most_pixels = 1024;
    Stored stored = stored_tensor(tensor, 3, column.channels);
    const size_t axes = tensor.sizes.size() - 2;
    require_of_map(column.lower_corner.size() == axes && column.upper_corner.size() == axes, "each corner needs {}",
                   counted(axes, "coordinate"));
    require_of_map(column.pixels != 0 && column.pixels <= most_pixels, "it takes {} pixels; choose 1 to {}",
                   column.pixels, most_pixels);
    const unsigned bits = Stored::corner_bits(tensor.sizes.size());
    uint32_t lower_corner = 0;
    uint32_t upper_corner = 0;
    for (size_t axis = 0; axis < axes; ++axis) {
        const int32_t lower = column.lower_corner[axis];
        const int32_t upper = column.upper_corner[axis];
        require_of_map(sign_extend(lower, bits) == lower && sign_extend(upper, bits) == upper,
                       "its corners have {} and {} on axis {}, and must fit in {} bits", lower, upper, axis, bits);
        const uint64_t size = tensor.sizes[axis + (tensor.interleave_bytes == 0 ? 1 : 0)];
        require_of_map(static_cast<int32_t>(size + upper - lower) > 0,
                       "its corners must leave 1 to 2^31 - 1 places on axis {}", axis);
        Stored::set_field(lower_corner, axis, bits, lower);
        Stored::set_field(upper_corner, axis, bits, upper);
    }
    stored.is_im2col = 1;
    stored.other_boxes = upper_corner << 16 | lower_corner;
    stored.pixels = column.pixels - 1;
    return finished(stored, uint64_t{column.channels} * column.pixels * bytes_of(tensor.type));
}

}  // namespace assay
