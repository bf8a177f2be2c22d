#include "number/matrix_product.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "number/operations/float_steps.hpp"
#include "support/simd.hpp"

namespace assay {
namespace {

using Split = ProductMode::Split;

void take_apart(ValueType type, bool as_f16, MatrixBits& elements, TensorOperands& parts) {
    FloatFormat format = float_format(type);
    if (type == ValueType::tf32) {
        std::ranges::for_each(elements, [](uint64_t& bits) { bits >>= tf32_padding_bits; });
        format = tf32_format;
    } else if (as_f16) {
        const auto convert = [widen = Widening(format),
                              narrow = Narrowing<uint32_t>(f16_format, Rounding::nearest_even)](uint64_t bits) {
            return narrow(widen(static_cast<uint32_t>(bits)));
        };
        std::ranges::transform(elements, elements.begin(), convert);
        format = f16_format;
    }
    parts.assign(format, elements);
}

uint32_t f16_to_f32(uint64_t bits) {
    static const Widening widen(f16_format);
    return widen(static_cast<uint32_t>(bits));
}

uint32_t f32_to_f16(uint64_t bits) {
    static const Narrowing<uint32_t> narrow(f16_format, Rounding::nearest_even);
    return narrow(static_cast<uint32_t>(bits));
}

uint64_t ordinary_sum(bool is_f16, uint64_t a, uint64_t b) {
    if (is_f16) {
        return f32_to_f16(as_bits(as_float(f16_to_f32(a)) + as_float(f16_to_f32(b))));
    }
    return op::f32_masks.canonical(as_bits(as_float(static_cast<uint32_t>(a)) + as_float(static_cast<uint32_t>(b))));
}

}  // namespace

MatrixProduct::MatrixProduct(const ProductMode& mode) : mode_(mode), blocks_(mode.split == Split::none ? 1 : 2) {
    for (unsigned stored = 0; stored < mode.stored_depth; ++stored) {
        blocks_[mode.split == Split::widened_pairs ? stored / 2 % 2 : stored * blocks_.size() / mode.stored_depth]
            .push_back(stored);
    }
}

std::vector<TensorTerm> MatrixProduct::terms_of(const std::vector<unsigned>& block, const Tile& tile) const {
    std::vector<TensorTerm> terms;
    terms.reserve(mode_.rows * block.size());
    for (unsigned row = 0; row < mode_.rows; ++row) {
        for (const unsigned stored : block) {
            terms.push_back({row * mode_.stored_depth + stored, b_row(tile, row, stored)});
        }
    }
    return terms;
}

void MatrixProduct::apply(Tile& tile) const {
    if (mode_.d.type == ValueType::s32) {
        on_integers(tile);
    } else if (mode_.d.type == ValueType::f64) {
        on_f64(tile);
    } else {
        on_tensor_floats(tile);
    }
}

void MatrixProduct::on_integers(Tile& tile) const {
    const auto sign_of = [](ElementType element) {
        return element.type == ValueType::s8 ? 1 << (element.bits - 1) : 0;
    };
    const auto add_row = [](int32_t* totals, const uint64_t* b, size_t count, int32_t a, int32_t b_sign) {
        ASSAY_INDEPENDENT_LANES
        for (size_t column = 0; column < count; ++column) {
            totals[column] += a * ((static_cast<int32_t>(b[column]) ^ b_sign) - b_sign);
        }
    };
    const int32_t a_sign = sign_of(mode_.a);
    const int32_t b_sign = sign_of(mode_.b);
    const unsigned columns = mode_.columns;
    std::vector<int32_t> totals(columns);
    for (unsigned row = 0; row < mode_.rows; ++row) {
        std::ranges::fill(totals, 0);
        int32_t ones_in_a = 0;
        vectorised([&] {
            for (unsigned stored = 0; stored < mode_.stored_depth; ++stored) {
                const int32_t a = (static_cast<int32_t>(tile.a[row * mode_.stored_depth + stored]) ^ a_sign) - a_sign;
                // For single bits, a xor b is a + (1 - 2a) x b.
                add_row(totals.data(), &tile.b[b_row(tile, row, stored)], columns,
                        mode_.counts_differences ? 1 - 2 * a : a, b_sign);
                ones_in_a += mode_.counts_differences ? a : 0;
            }
        });
        for (unsigned column = 0; column < columns; ++column) {
            uint64_t& sum = tile.sums[row * columns + column];
            const int64_t total = sign_extend(sum, 32) + totals[column] + ones_in_a;
            sum = static_cast<uint32_t>(mode_.saturates ? std::clamp<int64_t>(total, INT32_MIN, INT32_MAX) : total);
        }
    }
}

void MatrixProduct::on_f64(Tile& tile) const {
    const HostRounding rounding(mode_.rounding);
    vectorised([&, columns = mode_.columns] {
        for (unsigned row = 0; row < mode_.rows; ++row) {
            for (unsigned k = 0; k < mode_.stored_depth; ++k) {
                const uint64_t a = tile.a[row * mode_.stored_depth + k];
                for (unsigned column = 0; column < columns; ++column) {
                    const uint64_t b = tile.b[k * columns + column];
                    uint64_t& sum = tile.sums[row * columns + column];
                    sum = op::with_f64_nan(std::fma(as_float(a), as_float(b), as_float(sum)), b, sum, a);
                }
            }
        }
    });
}

void MatrixProduct::add_blocks(Tile& tile, TensorRule rule) const {
    if (tile.columns.empty() && blocks_.size() == 1) {
        return add_dense_block(rule, tile.a_parts, tile.b_parts, tile.sums, mode_.rows);
    }
    for (const std::vector<unsigned>& block : blocks_) {
        add_tensor_block(rule, tile.a_parts, tile.b_parts, terms_of(block, tile), tile.sums, mode_.rows);
    }
}

void MatrixProduct::on_tensor_floats(Tile& tile) const {
    const bool widens = mode_.split == Split::widened_pairs;
    if (tile.a_is_new) {
        take_apart(mode_.a.type, widens, tile.a, tile.a_parts);
    }
    if (tile.b_is_new) {
        take_apart(mode_.b.type, widens, tile.b, tile.b_parts);
    }
    const bool c_is_f16 = mode_.c.type == ValueType::f16;
    const bool d_is_f16 = mode_.d.type == ValueType::f16;
    const bool sums_in_f16 = c_is_f16 && d_is_f16;
    const TensorRule rule{sums_in_f16 ? f16_format : f32_format, mode_.a.bits == 8 && !widens ? 13U : 25U};
    if (widens) {
        const MatrixBits c = std::exchange(tile.sums, MatrixBits(tile.sums.size()));
        add_blocks(tile, rule);
        std::ranges::transform(tile.sums, c, tile.sums.begin(),
                               [&](uint64_t a, uint64_t b) { return ordinary_sum(sums_in_f16, a, b); });
        return;
    }
    if (c_is_f16 && !sums_in_f16) {
        std::ranges::transform(tile.sums, tile.sums.begin(), f16_to_f32);
    }
    add_blocks(tile, rule);
    if (d_is_f16 && !sums_in_f16) {
        std::ranges::transform(tile.sums, tile.sums.begin(), f32_to_f16);
    }
}

uint32_t unfused_dot_product(bool c_is_f16, bool d_is_f16, const uint64_t* a, const uint64_t* b, uint32_t c) {
    const auto product = [&](size_t k) {
        return as_float(f16_to_f32(a[k])) * as_float(f16_to_f32(b[k]));
    };  // It is exact.
    const float addend = as_float(c_is_f16 ? f16_to_f32(c) : c);
    if (d_is_f16) {
        return f32_to_f16(as_bits(addend + (product(0) + product(1)) + (product(2) + product(3))));
    }
    return op::f32_masks.canonical(as_bits(addend + (0.0F + product(0) + product(1) + product(2) + product(3))));
}

}  // namespace assay
