#include <algorithm>
#include <span>
#include <vector>

#include "assay/tensor_map.hpp"
#include "cuda/calls/export.hpp"
#include "cuda/state/device.hpp"
#include "support/bits.hpp"

namespace assay::libcuda {
namespace {

constexpr unsigned highest_rank = 5;

/// cuda.h numbers the choices from 1, and each is twice the one before.
uint32_t bytes_of_choice(unsigned choice, uint32_t smallest, unsigned choices) {
    if (choice > choices) {
        bad_input("an H100 has no choice {} of interleave, swizzle or promotion", choice);
    }
    return choice == 0 ? 0 : smallest << (choice - 1);
}

template <typename Value>
std::vector<Value> list_of(const Value* values, size_t count) {
    const std::span given_values = given(values, count);
    return {given_values.begin(), given_values.end()};
}

Tensor tensor_of(unsigned type, unsigned rank, uint64_t address, const uint64_t* sizes, const uint64_t* strides,
                 const uint32_t* steps, unsigned interleave, unsigned swizzle, unsigned promotion, unsigned fill) {
    context();
    if (rank == 0 || rank > highest_rank || type > static_cast<unsigned>(Tensor::Type::tf32_ftz) || fill > 1) {
        bad_input("the tensor has a rank, type or fill that an H100 lacks");
    }
    return {.type = static_cast<Tensor::Type>(type),
            .start = {address},
            .sizes = list_of(sizes, rank),
            .stride_bytes = list_of(strides, rank - 1),
            .steps = list_of(steps, rank),
            .interleave_bytes = bytes_of_choice(interleave, 16, 2),
            .swizzle_bytes = bytes_of_choice(swizzle, 32, 3),
            .promotion_bytes = bytes_of_choice(promotion, 64, 3),
            .fills_with_nan = fill != 0};
}

void encode_tiled(std::byte* map, unsigned type, unsigned rank, uint64_t address, const uint64_t* sizes,
                  const uint64_t* strides, const uint32_t* box, const uint32_t* steps, unsigned interleave,
                  unsigned swizzle, unsigned promotion, unsigned fill) {
    const Tensor tensor = tensor_of(type, rank, address, sizes, strides, steps, interleave, swizzle, promotion, fill);
    std::ranges::copy(make_tiled_map(tensor, list_of(box, rank)).bytes, &given(map));
}

void encode_columns(std::byte* map, unsigned type, unsigned rank, uint64_t address, const uint64_t* sizes,
                    const uint64_t* strides, const int32_t* lower, const int32_t* upper, uint32_t channels,
                    uint32_t pixels, const uint32_t* steps, unsigned interleave, unsigned swizzle, unsigned promotion,
                    unsigned fill) {
    const Tensor tensor = tensor_of(type, rank, address, sizes, strides, steps, interleave, swizzle, promotion, fill);
    const size_t axes = std::max(rank, 2U) - 2;
    std::ranges::copy(make_im2col_map(tensor, {list_of(lower, axes), list_of(upper, axes), channels, pixels}).bytes,
                      &given(map));
}

void replace_address(std::byte* map, uint64_t address) {
    constexpr uint64_t alignment = 16;
    if (address % alignment != 0) {
        bad_input("a tensor must start at a multiple of {}", alignment);
    }
    store(&given(map), address);
}

}  // namespace

ASSAY_DRIVER(cuTensorMapEncodeTiled, encode_tiled);
ASSAY_DRIVER(cuTensorMapEncodeIm2col, encode_columns);
ASSAY_DRIVER(cuTensorMapReplaceAddress, replace_address);

}  // namespace assay::libcuda
