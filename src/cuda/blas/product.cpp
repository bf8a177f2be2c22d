#include "cuda/blas/product.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <map>
#include <numbers>
#include <string>
#include <utility>
#include <vector>

#include "cuda/state/caller.hpp"
#include "support/bits.hpp"
#include "support/float_environment.hpp"
#include "support/parallel.hpp"

namespace assay::libcuda {
namespace {

constexpr int64_t patch_side = 128;

double activated(Product::Activation activation, double value) {
    if (activation == Product::Activation::gelu) {  // In its form with tanh, as cuBLAS has it.
        constexpr double cubic = 0.044715;
        return value / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (value + cubic * value * value * value)));
    }
    return value < 0 ? 0 : value;
}

Number value_of(const Factor& factor) {
    return factor.on_device ? MatrixView(*factor.on_device, 0, 1, 1).get(0, 0) : factor.value;
}

/// The complex product would make a NaN of infinity times a real number.
Number times(Number value, Number factor) {
    return factor.imag() == 0 ? value * factor.real() : value * factor;
}

/// Returns the largest magnitude.
double compute_patch(const Product& product, int64_t batch, const Patch& patch, Number alpha, Number beta) {
    const auto view = [&](const std::optional<StatedMatrix>& stated) {
        return stated ? std::optional(MatrixView(*stated, batch, product.rows, product.columns)) : std::nullopt;
    };
    const MatrixView a(product.a, batch, product.rows, patch.depth);
    const MatrixView b(product.b, batch, patch.depth, product.columns);
    const MatrixView d(product.d, batch, product.rows, product.columns);
    const auto c = view(beta == 0.0 ? std::nullopt : std::optional(product.c));
    const auto a_scale = view(product.a_scale);
    const auto b_scale = view(product.b_scale);
    const auto c_scale = view(product.c_scale);
    const auto d_scale = view(product.d_scale);
    const auto bias = view(product.bias);
    const auto before_activation = view(product.before_activation);

    const std::vector<Number> sums = sums_of(a, b, patch, product.summation);
    double largest = 0;
    for (int64_t index = 0; index < std::ssize(sums); ++index) {
        const int64_t row = patch.first_row + index / patch.columns;
        const int64_t column = patch.first_column + index % patch.columns;
        const auto scale = [&](const std::optional<MatrixView>& by) { return by ? by->get(row, column).real() : 1; };
        Number value = times(sums[index], alpha * scale(a_scale) * scale(b_scale));
        value = c ? value + times(c->get(row, column), beta * scale(c_scale)) : value;
        value = bias ? value + bias->get(row, column) : value;
        if (before_activation) {
            before_activation->set(row, column, value);
        }
        value = product.activation == Product::Activation::none ? value : activated(product.activation, value.real());
        largest = std::max(largest, std::abs(value.real()));
        d.set(row, column, value * scale(d_scale));
    }
    return largest;
}

std::vector<ReachedRows> reached_by(const Product& product, int64_t depth, bool reads_c) {
    std::vector<ReachedRows> reached;
    const auto list = [&](const std::optional<StatedMatrix>& stated, int64_t batch, int64_t rows, int64_t columns,
                          bool is_written) {
        if (stated) {
            MatrixView(*stated, batch, rows, columns).list_in(reached, is_written);
        }
    };
    for (int64_t batch = 0; batch < product.batches && product.rows != 0 && product.columns != 0; ++batch) {
        list(product.a, batch, product.rows, depth, false);
        list(product.b, batch, depth, product.columns, false);
        for (const auto& stated : {reads_c ? std::optional(product.c) : std::nullopt, product.a_scale, product.b_scale,
                                   product.c_scale, product.d_scale, product.bias}) {
            list(stated, batch, product.rows, product.columns, false);
        }
        list(product.before_activation, batch, product.rows, product.columns, true);
        list(product.d, batch, product.rows, product.columns, true);
    }
    list(product.alpha.on_device, 0, 1, 1, false);
    list(product.beta.on_device, 0, 1, 1, false);
    list(product.largest, 0, 1, 1, true);
    return reached;
}

std::vector<ReachedRows> compute(const Product& product) {
    const DefaultFloatEnvironment environment;
    const Number alpha = value_of(product.alpha);
    const Number beta = value_of(product.beta);
    const auto down = static_cast<int64_t>(divide_up(product.rows, patch_side));
    const auto across = static_cast<int64_t>(divide_up(product.columns, patch_side));
    std::vector<double> largest(thread_count());
    parallel_for(product.batches * down * across, [&](uint64_t task, unsigned thread) {
        const auto number = static_cast<int64_t>(task);
        const int64_t row = number / across % down * patch_side;
        const int64_t column = number % across * patch_side;
        const Patch patch{row, std::min(patch_side, product.rows - row), column,
                          std::min(patch_side, product.columns - column), alpha == 0.0 ? 0 : product.depth};
        largest[thread] = std::max(largest[thread], compute_patch(product, number / across / down, patch, alpha, beta));
    });
    if (product.largest) {
        MatrixView(*product.largest, 0, 1, 1).set(0, 0, std::ranges::max(largest));
    }
    return reached_by(product, alpha == 0.0 ? 0 : product.depth, beta != 0.0);
}

}  // namespace

Summation summation_for(DataType a, DataType b, ComputeType compute) {
    const std::optional<FloatFormat> a_format = narrow_format_of(a);
    const std::optional<FloatFormat> b_format = narrow_format_of(b);
    if (a != b && (!a_format || !b_format || bytes_of(a) != 1 || bytes_of(b) != 1)) {
        unsupported("cuBLAS multiplies no matrices of types {} and {}", static_cast<int>(a), static_cast<int>(b));
    }
    if (a_format && b_format) {
        return {std::pair(*a_format, *b_format), compute < ComputeType::f32 ? f16_format : f32_format,
                bytes_of(a) == 1};
    }
    const std::map<ComputeType, FloatFormat> fast = {{ComputeType::fast_f16, f16_format},
                                                     {ComputeType::fast_bf16, bf16_format},
                                                     {ComputeType::fast_tf32, tf32_format}};
    return a == DataType::f32 && fast.contains(compute) ? Summation{std::pair(fast.at(compute), fast.at(compute))}
                                                        : Summation();
}

Factor Factor::at(const void* pointer, DataType type, bool is_on_device) {
    const char& start = given(static_cast<const char*>(pointer));
    bytes_of(type);
    return is_on_device ? Factor{.on_device = StatedMatrix{reinterpret_cast<uintptr_t>(pointer), type}}
                        : Factor{number_at(type, &start)};
}

void submit_product(const Product& product, const Stream* stream) {
    if (std::min({product.rows, product.columns, product.depth, product.batches}) < 0) {
        bad_input("a size is negative");
    }
    for (const StatedMatrix& matrix : {product.a, product.c, product.d}) {
        bytes_of(matrix.type);
    }
    stream_at(stream)->submit(OwnWork{LibraryWork{[product, name = caller().name] {
        const auto start = std::chrono::steady_clock::now();
        std::vector<ReachedRows> reached;
        at_place([name] { return name; }, [&] { reached = compute(product); });
        log(emulation::Entry::stand_in,
            {name, std::to_string(Nanoseconds(std::chrono::steady_clock::now() - start).count())});
        return reached;
    }}});
}

}  // namespace assay::libcuda
