#pragma once

// The 128 bytes of a tensor map, as the driver writes them and as ptxas makes `tensormap.replace` change them.

#include <array>
#include <cstddef>
#include <cstdint>

namespace assay {

/// Sizes, steps, the rank and the pixels are stored less one.
struct StoredTensorMap {
    static constexpr size_t most_dimensions = 5;
    static constexpr uint32_t piece_bytes = 16;  ///< The unit of alignment, of strides and of a swizzle.

    /// The values of `type`.
    enum Type : uint8_t { u8, u16, u32, s32, u64, s64, f16, f32, f32_ftz, f64, bf16 };

    uint64_t address;

    uint32_t is_im2col : 1;
    uint32_t unknown_modes : 3;
    uint32_t rank : 3;
    uint32_t type : 4;
    uint32_t interleave : 2;  ///< In pieces.
    uint32_t swizzle : 2;     ///< 0, or the logarithm of its pieces.
    uint32_t fills_with_nan : 1;
    uint32_t rounds_to_tf32 : 1;
    uint32_t cache_promotion : 2;
    uint32_t unknown_low_flags : 2;
    uint32_t cache_hint : 1;  ///< Some drivers set it, and Triton clears it.
    uint32_t unknown_high_flags : 10;

    std::array<uint32_t, 4> strides;  ///< In pieces, from dimension 1 on.
    uint32_t high_strides;            ///< Four more bits for each.
    std::array<uint32_t, most_dimensions> sizes;
    uint32_t steps : 15;  ///< Three bits for each.
    uint32_t unknown_steps : 9;
    uint32_t first_box : 8;  ///< For im2col, the channels.

    /// A byte for each further side of the box. For im2col, the low half has the lower corner and the high half the
    /// upper.
    uint32_t other_boxes;
    uint32_t pixels;

    // The driver notes these, and the chip does without them.
    uint64_t box_bytes;
    uint64_t pattern_bytes;
    std::array<uint64_t, 6> unused;

    void set_stride(size_t slot, uint64_t bytes) {
        strides[slot] = static_cast<uint32_t>(bytes / piece_bytes);
        set_field(high_strides, slot, 4, bytes / piece_bytes >> 32);
    }

    void set_step(size_t dimension, uint32_t step) {
        uint32_t all = steps;
        set_field(all, dimension, 3, step - 1);
        steps = all;
    }

    void set_box(size_t dimension, uint32_t side) {
        if (dimension == 0) {
            first_box = side - 1;
        } else {
            set_field(other_boxes, dimension - 1, 8, side - 1);
        }
    }

    /// Of each coordinate of im2col's corners, and of its offsets.
    [[nodiscard]] static unsigned corner_bits(size_t dimensions) { return 16 / (dimensions - 2); }

    /// Of the fields of `bits` bits each that a word is made of.
    static void set_field(uint32_t& word, size_t number, unsigned bits, uint64_t value) {
        const uint32_t mask = ((1U << bits) - 1) << number * bits;
        word = (word & ~mask) | (static_cast<uint32_t>(value << number * bits) & mask);
    }
};

static_assert(offsetof(StoredTensorMap, other_boxes) == 0x38 && sizeof(StoredTensorMap) == 128);

}  // namespace assay
