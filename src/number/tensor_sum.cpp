#include "number/tensor_sum.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "number/lane_float.hpp"
#include "support/simd.hpp"

namespace assay {
namespace {

constexpr size_t columns = 8;
constexpr int32_t exponent_of_zero = -1000;  // Below every term, even when added to the largest exponent.

/// Takes numbers of one format apart. A subnormal keeps the format's least exponent and is not normalised.
class Decoder {
public:
    explicit Decoder(FloatFormat format)
        : masks_(format),
          fraction_bits_(format.fraction_bits),
          bias_(format.bias()),
          unit_(1.0F / static_cast<float>(format.min_normal())) {}

    void operator()(uint32_t bits, float& significand, int32_t& exponent, float& special) const {
        const uint32_t magnitude = masks_.magnitude(bits);
        const uint32_t sign = bits == magnitude ? 0 : host_masks<uint32_t>.sign;
        const uint32_t field = std::max(magnitude >> fraction_bits_, 1U);
        const auto whole = static_cast<int32_t>(magnitude - ((field - 1) << fraction_bits_));
        const uint32_t number = as_bits(static_cast<float>(whole) * unit_) | sign;
        const uint32_t not_finite =
            host_masks<uint32_t>.infinity | sign | (masks_.is_nan(bits) ? host_masks<uint32_t>.quiet_bit : 0);
        significand = as_float(magnitude < masks_.infinity ? number : 0);
        special = as_float(magnitude < masks_.infinity ? number : not_finite);
        exponent = magnitude == 0 ? exponent_of_zero : static_cast<int32_t>(field) - bias_;
    }

private:
    FloatMasks<uint32_t> masks_;
    uint32_t fraction_bits_;
    int32_t bias_;
    float unit_;
};

/// value x 2^exponent, cut toward zero. The product of two short significands is exact in a float, and so is this.
int32_t aligned(float value, int32_t exponent) {
    constexpr int32_t leaves_nothing = -8;
    const auto field = static_cast<uint32_t>(std::max(exponent, leaves_nothing) + f32_format.bias());
    return static_cast<int32_t>(value * as_float(field << f32_format.fraction_bits));
}

struct ExactSums {
    std::array<int32_t, columns> largest_exponent;
    std::array<float, columns> special;
    std::array<std::array<int32_t, columns>, 2> halves;  // Together they could overflow.
};

ExactSums exact_sums(TensorRule rule, const TensorOperands& a, const TensorOperands& b,
                     std::span<const TensorTerm> terms, const uint64_t* sums, size_t first_column) {
    ExactSums exact{};
    std::array<float, columns> c_significands{};
    std::array<int32_t, columns> c_exponents{};
    const Decoder decode(rule.sum_format);
    const int32_t least_exponent = rule.sum_format.min_exponent() - 7;
    for (size_t column = 0; column < columns; ++column) {
        decode(static_cast<uint32_t>(sums[column]), c_significands[column], c_exponents[column], exact.special[column]);
        exact.largest_exponent[column] = std::max(c_exponents[column], least_exponent);
    }
    for (const TensorTerm& term : terms) {
        const int32_t* b_exponents = &b.exponents[term.b_row + first_column];
        const float* b_specials = &b.specials[term.b_row + first_column];
        const int32_t a_exponent = a.exponents[term.a_element];
        const float a_special = a.specials[term.a_element];
#pragma GCC unroll 1
        for (size_t column = 0; column < columns; ++column) {
            exact.largest_exponent[column] = std::max(exact.largest_exponent[column], a_exponent + b_exponents[column]);
            exact.special[column] += a_special * b_specials[column];
        }
    }
    const auto kept = static_cast<int32_t>(rule.kept_bits);
    for (size_t column = 0; column < columns; ++column) {
        exact.halves[0][column] =
            aligned(c_significands[column], c_exponents[column] - exact.largest_exponent[column] + kept);
    }
    for (size_t index = 0; index < terms.size(); ++index) {
        const int32_t* b_exponents = &b.exponents[terms[index].b_row + first_column];
        const float* b_significands = &b.significands[terms[index].b_row + first_column];
        const int32_t a_exponent = a.exponents[terms[index].a_element] + kept;
        const float a_significand = a.significands[terms[index].a_element];
        ASSAY_INDEPENDENT_LANES
#pragma GCC unroll 1
        for (size_t column = 0; column < columns; ++column) {
            exact.halves[index % 2][column] +=
                aligned(a_significand * b_significands[column],
                        a_exponent + b_exponents[column] - exact.largest_exponent[column]);
        }
    }
    return exact;
}

uint64_t rounded(TensorRule rule, int64_t total, int32_t largest_exponent, float special) {
    const FloatFormat format = rule.sum_format;
    if (!std::isfinite(special)) {
        return std::isnan(special) ? format.magnitude_mask()
                                   : format.infinity() | (special < 0 ? format.sign_bit() : 0);
    }
    const ExactNumber number{total < 0, static_cast<uint64_t>(std::abs(total)),
                             largest_exponent - static_cast<int>(rule.kept_bits)};
    uint64_t bits = 0;
    if (format == f16_format) {
        bits = round_to_format(format, number, Rounding::nearest_even);
    } else if (total != 0 &&
               number.exponent + static_cast<int>(std::bit_width(number.significand)) > format.bias() + 1) {
        bits = format.infinity() | (total < 0 ? format.sign_bit() : 0);
    } else {
        const unsigned unused_bits = format.fraction_bits - std::min(format.fraction_bits, rule.kept_bits);
        bits = round_to_format(format, number, Rounding::toward_zero) & ~low_bits(unused_bits);
    }
    return format.magnitude(bits) == 0 ? 0 : bits;
}

}  // namespace

void TensorOperands::assign(FloatFormat format, std::span<const uint64_t> elements) {
    significands.resize(elements.size());
    exponents.resize(elements.size());
    specials.resize(elements.size());
    const auto loop = [](Decoder decode, const uint64_t* bits, size_t count, float* significand, int32_t* exponent,
                         float* special) {
        ASSAY_INDEPENDENT_LANES
        for (size_t index = 0; index < count; ++index) {
            decode(static_cast<uint32_t>(bits[index]), significand[index], exponent[index], special[index]);
        }
    };
    vectorised(loop, Decoder(format), elements.data(), elements.size(), significands.data(), exponents.data(),
               specials.data());
}

void add_tensor_block(TensorRule rule, const TensorOperands& a, const TensorOperands& b,
                      std::span<const TensorTerm> terms, std::span<uint64_t> sums) {
    for (size_t first = 0; first < sums.size(); first += columns) {
        const ExactSums exact = vectorised([&] { return exact_sums(rule, a, b, terms, &sums[first], first); });
        for (size_t column = 0; column < columns; ++column) {
            const int64_t total = int64_t{exact.halves[0][column]} + exact.halves[1][column];
            sums[first + column] = rounded(rule, total, exact.largest_exponent[column], exact.special[column]);
        }
    }
}

}  // namespace assay
