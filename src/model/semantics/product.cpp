#include "model/semantics/product.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/semantics/float_steps.hpp"

namespace assay::model {
namespace {

void decode(const std::string& type, bool as_f16, Matrix& elements, TensorOperands& parts) {
    FloatFormat format = float_format(*find_type(type));
    if (type == "tf32") {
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
    return host_masks<uint32_t>.canonical(
        as_bits(as_float(static_cast<uint32_t>(a)) + as_float(static_cast<uint32_t>(b))));
}

}  // namespace

Product::Product(const ptx::Form& form, unsigned rows)
    : a_type_(form.types.size() == 2 ? "f16" : form.types[1]),
      b_type_(form.types.size() == 2 ? "f16" : form.types[2]),
      c_type_(form.types.size() == 3 ? form.types[0] : form.types.back()),
      d_type_(form.types[0]),
      rows_(rows),
      columns_(form.shape().n),
      stored_depth_(form.shape().k / (form.is_sparse() ? 2 : 1)),
      rounding_(rounding_of(form)),
      saturates_(form.has("satfinite")),
      counts_differences_(form.has("xor")),
      widens_fp8_(form.family() == ptx::Family::mma && a_type_.starts_with('e')) {
    // The compiler makes two instructions of FP8 mma, each with two bytes of every register, and of tf32 wmma.
    const bool splits_depth = form.family() == ptx::Family::wmma && a_type_ == "tf32";
    blocks_.resize(widens_fp8_ || splits_depth ? 2 : 1);
    for (unsigned stored = 0; stored < stored_depth_; ++stored) {
        blocks_[widens_fp8_ ? stored / 2 % 2 : stored * blocks_.size() / stored_depth_].push_back(stored);
    }
}

void Product::apply(Tile& tile) const {
    if (d_type_ == "s32") {
        on_integers(tile);
    } else if (d_type_ == "f64") {
        on_f64(tile);
    } else {
        on_tensor_floats(tile);
    }
}

void Product::on_integers(Tile& tile) const {
    const auto sign_of = [this](const std::string& type) {
        return type.starts_with('s') ? 1 << (element_bits() - 1) : 0;
    };
    const auto add_row = [](int32_t* totals, const uint64_t* b, size_t columns, int32_t a, int32_t b_sign) {
        ASSAY_INDEPENDENT_LANES
        for (size_t column = 0; column < columns; ++column) {
            totals[column] += a * ((static_cast<int32_t>(b[column]) ^ b_sign) - b_sign);
        }
    };
    const int32_t a_sign = sign_of(a_type_);
    const int32_t b_sign = sign_of(b_type_);
    std::vector<int32_t> totals(columns_);
    for (unsigned row = 0; row < rows_; ++row) {
        std::ranges::fill(totals, 0);
        int32_t ones_in_a = 0;
        vectorised([&] {
            for (unsigned stored = 0; stored < stored_depth_; ++stored) {
                const int32_t a = (static_cast<int32_t>(tile.a[row * stored_depth_ + stored]) ^ a_sign) - a_sign;
                // For single bits, a xor b is a + (1 - 2a) x b.
                add_row(totals.data(), &tile.b[b_row(tile, row, stored)], columns_, counts_differences_ ? 1 - 2 * a : a,
                        b_sign);
                ones_in_a += counts_differences_ ? a : 0;
            }
        });
        for (unsigned column = 0; column < columns_; ++column) {
            uint64_t& sum = tile.sums[row * columns_ + column];
            const int64_t total = sign_extend(sum, 32) + totals[column] + ones_in_a;
            sum = static_cast<uint32_t>(saturates_ ? std::clamp<int64_t>(total, INT32_MIN, INT32_MAX) : total);
        }
    }
}

void Product::on_f64(Tile& tile) const {
    const HostRounding rounding(rounding_);
    vectorised([&] {
        for (unsigned row = 0; row < rows_; ++row) {
            for (unsigned k = 0; k < stored_depth_; ++k) {
                const uint64_t a = tile.a[row * stored_depth_ + k];
                for (unsigned column = 0; column < columns_; ++column) {
                    const uint64_t b = tile.b[k * columns_ + column];
                    uint64_t& sum = tile.sums[row * columns_ + column];
                    sum = with_f64_nan(std::fma(as_float(a), as_float(b), as_float(sum)), b, sum, a);
                }
            }
        }
    });
}

void Product::add_blocks(Tile& tile, TensorRule rule) const {
    std::vector<TensorTerm> terms;
    for (unsigned row = 0; row < rows_; ++row) {
        for (const std::vector<unsigned>& block : blocks_) {
            terms.clear();
            for (const unsigned stored : block) {
                terms.push_back({row * stored_depth_ + stored, b_row(tile, row, stored)});
            }
            add_tensor_block(rule, tile.a_parts, tile.b_parts, terms,
                             std::span(tile.sums).subspan(row * columns_, columns_));
        }
    }
}

void Product::on_tensor_floats(Tile& tile) const {
    decode(a_type_, widens_fp8_, tile.a, tile.a_parts);
    if (tile.b_is_new) {
        decode(b_type_, widens_fp8_, tile.b, tile.b_parts);
    }
    const bool sums_in_f16 = c_type_ == "f16" && d_type_ == "f16";
    const TensorRule rule{sums_in_f16 ? f16_format : f32_format, element_bits() == 8 && !widens_fp8_ ? 13U : 25U};
    if (widens_fp8_) {
        const Matrix c = std::exchange(tile.sums, Matrix(tile.sums.size()));
        add_blocks(tile, rule);
        std::ranges::transform(tile.sums, c, tile.sums.begin(),
                               [&](uint64_t a, uint64_t b) { return ordinary_sum(sums_in_f16, a, b); });
        return;
    }
    if (c_type_ == "f16" && !sums_in_f16) {
        std::ranges::transform(tile.sums, tile.sums.begin(), f16_to_f32);
    }
    add_blocks(tile, rule);
    if (d_type_ == "f16" && !sums_in_f16) {
        std::ranges::transform(tile.sums, tile.sums.begin(), f32_to_f16);
    }
}

void multiply_fragments(Recipe& recipe, const Product& product, const Layouts& layouts) {
    const ptx::MatrixShape shape = recipe.form().shape();
    const Fragment a(recipe, 1, false, product.element_bits(), {shape.m, product.stored_depth()}, layouts.a);
    const Fragment b(recipe, 2, false, product.element_bits(), {shape.k, shape.n}, layouts.b);
    const Fragment c(recipe, 3, false, product.c_bits(), {shape.m, shape.n}, layouts.sums);
    const Fragment d(recipe, 0, true, product.d_bits(), {shape.m, shape.n}, layouts.sums);
    const std::optional metadata = recipe.form().is_sparse() ? std::optional(SparseMetadata(recipe, 4)) : std::nullopt;
    recipe.add([=](Batch& batch) {
        Tile tile;
        batch.for_each_warp([&](size_t first, uint32_t) {
            a.gather(batch, first, tile.a);
            b.gather(batch, first, tile.b);
            c.gather(batch, first, tile.sums);
            if (metadata) {
                metadata->columns(batch, first, tile.columns);
            }
            product.apply(tile);
            d.scatter(batch, first, tile.sums);
        });
    });
    d.write_result(recipe);
}

}  // namespace assay::model
