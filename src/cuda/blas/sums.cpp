#include "cuda/blas/sums.hpp"

#include <algorithm>
#include <span>
#include <type_traits>

#include "number/lane_float.hpp"
#include "number/tensor_sum.hpp"
#include "support/bits.hpp"
#include "support/simd.hpp"

namespace assay::libcuda {
namespace {

constexpr int64_t terms_at_once = 128;

/// Calls `take(index, row, column)` for each element of a rectangle, which is laid out in rows of `width`.
template <typename Take>
void for_each_element(int64_t first_row, int64_t rows, int64_t first_column, int64_t columns, int64_t width,
                      const Take& take) {
    for (int64_t row = 0; row < rows; ++row) {
        for (int64_t column = 0; column < columns; ++column) {
            take(row * width + column, first_row + row, first_column + column);
        }
    }
}

template <typename Value>
std::vector<Number> plain_sums(const MatrixView& a, const MatrixView& b, const Patch& patch) {
    std::vector<Value> sums(patch.rows * patch.columns);
    std::vector<Value> a_part(patch.rows * terms_at_once);
    std::vector<Value> b_part(terms_at_once * patch.columns);
    const auto from = [](const MatrixView& matrix, std::vector<Value>& part) {
        return [&](int64_t index, int64_t row, int64_t column) {
            if constexpr (std::is_same_v<Value, Number>) {
                part[index] = matrix.get(row, column);
            } else {
                part[index] = matrix.get(row, column).real();
            }
        };
    };
    const auto add_row = [](Value* totals, Value factor, const Value* terms, int64_t count) {
        ASSAY_INDEPENDENT_LANES
        for (int64_t column = 0; column < count; ++column) {
            totals[column] += factor * terms[column];
        }
    };
    for (int64_t first = 0; first < patch.depth; first += terms_at_once) {
        const int64_t depth = std::min(terms_at_once, patch.depth - first);
        for_each_element(patch.first_row, patch.rows, first, depth, depth, from(a, a_part));
        for_each_element(first, depth, patch.first_column, patch.columns, patch.columns, from(b, b_part));
        vectorised([&] {
            for (int64_t row = 0; row < patch.rows; ++row) {
                for (int64_t term = 0; term < depth; ++term) {
                    add_row(&sums[row * patch.columns], a_part[row * depth + term], &b_part[term * patch.columns],
                            patch.columns);
                }
            }
        });
    }
    return {sums.begin(), sums.end()};
}

/// Elements of f32 are rounded to the format.
auto bits_from(const MatrixView& matrix, FloatFormat format, std::vector<uint64_t>& part) {
    return [&matrix, &part, is_wide = matrix.type() == DataType::f32,
            narrow = Narrowing<uint64_t>(format, Rounding::nearest_even)](int64_t index, int64_t row, int64_t column) {
        part[index] = is_wide ? narrow(as_bits(matrix.get(row, column).real())) : matrix.bits(row, column);
    };
}

std::vector<Number> tensor_sums(const MatrixView& a, const MatrixView& b, const Patch& patch,
                                const Summation& summation) {
    const auto [a_format, b_format] = summation.formats.value();
    const bool is_fp8 = a_format.bits() == 8;
    const int64_t terms_per_instruction = is_fp8 ? 32 : (a_format == tf32_format ? 8 : 16);
    const TensorRule rule{summation.sum_format, is_fp8 ? 13U : 25U};
    const auto width = static_cast<int64_t>(round_up(patch.columns, 8));
    std::vector<Number> totals(patch.rows * patch.columns);
    std::vector<uint64_t> sums(patch.rows * width);
    std::vector<uint64_t> a_part(patch.rows * terms_at_once);
    std::vector<uint64_t> b_part(terms_at_once * width);
    TensorOperands a_operands;
    TensorOperands b_operands;
    std::vector<TensorTerm> terms;
    for (int64_t first = 0; first < patch.depth; first += terms_at_once) {
        const int64_t depth = std::min(terms_at_once, patch.depth - first);
        for_each_element(patch.first_row, patch.rows, first, depth, depth, bits_from(a, a_format, a_part));
        for_each_element(first, depth, patch.first_column, patch.columns, width, bits_from(b, b_format, b_part));
        a_operands.assign(a_format, a_part);
        b_operands.assign(b_format, b_part);
        for (int64_t row = 0; row < patch.rows; ++row) {
            for (int64_t term = 0; term < depth; ++term) {
                terms.push_back({static_cast<uint32_t>(row * depth + term), static_cast<uint32_t>(term * width)});
                if (std::ssize(terms) == terms_per_instruction || term + 1 == depth) {
                    add_tensor_block(rule, a_operands, b_operands, terms, std::span(sums).subspan(row * width, width));
                    terms.clear();
                }
            }
        }
        if (summation.promotes || first + depth == patch.depth) {
            for_each_element(0, patch.rows, 0, patch.columns, width, [&](int64_t index, int64_t row, int64_t column) {
                totals[row * patch.columns + column] += to_double(rule.sum_format, std::exchange(sums[index], 0));
            });
        }
    }
    return totals;
}

}  // namespace

std::vector<Number> sums_of(const MatrixView& a, const MatrixView& b, const Patch& patch, const Summation& summation) {
    if (summation.formats) {
        return tensor_sums(a, b, patch, summation);
    }
    return is_complex(a.type()) ? plain_sums<Number>(a, b, patch) : plain_sums<double>(a, b, patch);
}

}  // namespace assay::libcuda
