// A warp's lanes form eight groups of four. A group holds a row of A or the sums, or a column of B.

#include "model/nvidia/fragment.hpp"

#include <algorithm>
#include <type_traits>

#include "support/fail.hpp"

namespace assay::model::nvidia {
namespace {

unsigned elements_per_register(unsigned bits) {
    return std::max(32 / bits, 1U);
}

/// Calls `body` with the elements of a register as a constant, for the usual numbers.
template <typename Body>
void with_known_count(unsigned count, const Body& body) {
    switch (count) {
        case 1: return body(std::integral_constant<unsigned, 1>());
        case 2: return body(std::integral_constant<unsigned, 2>());
        case 4: return body(std::integral_constant<unsigned, 4>());
        default: return body(count);
    }
}

}  // namespace

Layout a_layout(unsigned rows, unsigned depth, unsigned bits) {
    const unsigned packed = elements_per_register(bits);
    const unsigned halves = rows == 8 ? 1 : 2;
    const unsigned registers_per_tile = halves * depth / (4 * packed);
    return [=](unsigned lane, unsigned element) {
        const unsigned tile = element / packed / registers_per_tile;
        const unsigned index = element / packed % registers_per_tile;
        return Position{16 * tile + 8 * (index % halves) + lane / 4,
                        (4 * (index / halves) + lane % 4) * packed + element % packed};
    };
}

Layout b_layout(unsigned depth, unsigned bits) {
    const unsigned packed = elements_per_register(bits);
    const unsigned registers_per_tile = depth / (4 * packed);
    return [=](unsigned lane, unsigned element) {
        const unsigned tile = element / packed / registers_per_tile;
        const unsigned index = element / packed % registers_per_tile;
        return Position{(4 * index + lane % 4) * packed + element % packed, 8 * tile + lane / 4};
    };
}

Layout sum_layout(unsigned columns) {
    return [tiles_per_row = columns / 8](unsigned lane, unsigned element) {
        const unsigned tile = element / 4;
        return Position{16 * (tile / tiles_per_row) + 8 * (element / 2 % 2) + lane / 4,
                        8 * (tile % tiles_per_row) + 2 * (lane % 4) + element % 2};
    };
}

Layout transposed(Layout layout) {
    return [original = std::move(layout)](unsigned lane, unsigned element) {
        const Position position = original(lane, element);
        return Position{position.column, position.row};
    };
}

Fragment::Fragment(std::vector<Slot> registers, unsigned bits, Position size, const Layout& layout)
    : per_register_(elements_per_register(bits)),
      needed_registers_(size.row * size.column / warp_size / per_register_),
      registers_(std::move(registers)) {
    for (unsigned index = 0; index < needed_registers_; ++index) {
        for (unsigned lane = 0; lane < warp_size; ++lane) {
            for (unsigned element = 0; element < per_register_; ++element) {
                const Position position = layout(lane, index * per_register_ + element);
                places_.push_back(position.row * size.column + position.column);
            }
        }
    }
}

bool Fragment::is_alike_in(const Batch& batch, size_t first_lane, size_t others_first_lane) const {
    const auto are_equal = [&](const auto* lanes) {
        return std::equal(lanes + first_lane, lanes + first_lane + warp_size, lanes + others_first_lane);
    };
    return std::ranges::all_of(std::span(registers_).first(needed_registers_), [&](Slot slot) {
        return slot.is_wide ? are_equal(batch[Wide{slot.index}]) : are_equal(batch[Word{slot.index}]);
    });
}

void Fragment::gather(const Batch& batch, size_t first_lane, MatrixBits& matrix) const {
    matrix.resize(places_.size());
    const auto gather_register = [elements = matrix.data()](auto known_count, const auto* held, const uint16_t* place) {
        const unsigned count = known_count;
        const unsigned bits = 8 * sizeof(*held) / count;
#pragma GCC unroll 4
        for (unsigned lane = 0; lane < warp_size; ++lane) {
#pragma GCC unroll 4
            for (unsigned element = 0; element < count; ++element) {
                elements[*place++] = bit_field<uint64_t>(held[lane], element * bits, bits);
            }
        }
    };
    for (size_t index = 0; index < needed_registers_; ++index) {
        const Slot slot = registers_[index];
        const uint16_t* const places = &places_[index * warp_size * per_register_];
        if (slot.is_wide) {
            gather_register(1U, batch[Wide{slot.index}] + first_lane, places);
        } else {
            with_known_count(per_register_,
                             [&](auto count) { gather_register(count, batch[Word{slot.index}] + first_lane, places); });
        }
    }
}

void Fragment::scatter(const Batch& batch, size_t first_lane, const MatrixBits& matrix) const {
    const auto scatter_register = [elements = matrix.data()](auto known_count, auto* held, const uint16_t* place) {
        const unsigned count = known_count;
        const unsigned bits = 8 * sizeof(*held) / count;
#pragma GCC unroll 4
        for (unsigned lane = 0; lane < warp_size; ++lane) {
            uint64_t packed = 0;
#pragma GCC unroll 4
            for (unsigned element = 0; element < count; ++element) {
                packed |= elements[*place++] << element * bits;
            }
            held[lane] = packed;
        }
    };
    for (size_t index = 0; index < registers_.size(); ++index) {
        const Slot slot = registers_[index];
        const uint16_t* const places = &places_[index % needed_registers_ * warp_size * per_register_];
        if (slot.is_wide) {
            scatter_register(1U, batch[Wide{slot.index}] + first_lane, places);
        } else {
            with_known_count(per_register_, [&](auto count) {
                scatter_register(count, batch[Word{slot.index}] + first_lane, places);
            });
        }
    }
}

// The metadata has two bits for each stored unit of A, which is an element but for tf32 (half of one) and the
// 4-bit types (two). They give the unit's place among four.
unsigned SparseMetadata::selectors(unsigned bits, unsigned stored_per_row) {
    const unsigned units_per_row = stored_per_row * bits / std::clamp(bits, 8U, 16U);
    const unsigned threads = units_per_row / 8;
    return 4 / threads;
}

void SparseMetadata::columns(const Batch& batch, size_t first_lane, std::vector<uint16_t>& result) const {
    const unsigned unit_bits = std::clamp(bits_, 8U, 16U);
    result.clear();
    for (unsigned row = 0; row < 16; ++row) {
        const size_t group = first_lane + 4 * (row % 8) + first_thread_;
        for (unsigned stored = 0; stored < stored_per_row_; ++stored) {
            const unsigned unit = stored * bits_ / unit_bits;
            // With 16-bit units a thread has 8 of each of its two rows; with bytes, 16 of one.
            const size_t lane = group + (unit_bits == 16 ? unit / 8 : 2 * (unit / 16) + row / 8);
            const unsigned index = unit_bits == 16 ? unit % 8 + 8 * (row / 8) : unit % 16;
            const uint32_t pair = bit_field(batch[metadata_][lane], 4 * (index / 2), 4);
            if (bits_ == 32 ? pair != 0b0100 && pair != 0b1110 : pair % 4 == pair / 4) {
                fault("{} gives the sparsity metadata {:#06b}, for which the result is undefined; {}",
                      batch.describe(lane), pair,
                      bits_ == 32 ? "use 0b0100 or 0b1110" : "make the two places of each four bits differ");
            }
            const unsigned place = 4 * (unit / 2) + bit_field(pair, 2 * (index % 2), 2);
            result.push_back(place * unit_bits / bits_ + (bits_ == 4 ? stored % 2 : 0));
        }
    }
}

}  // namespace assay::model::nvidia
