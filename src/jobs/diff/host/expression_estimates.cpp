// The twin of bounds.cpp in doubles, a block of rows at a time. It gives up wherever that is not plainly right.

#include <algorithm>
#include <cmath>
#include <limits>

#include "jobs/diff/host/expression.hpp"
#include "number/lane_float.hpp"
#include "support/simd.hpp"

namespace assay {
namespace {

constexpr size_t estimated_rows = 128;
constexpr double largest_double = std::numeric_limits<double>::max();

// Estimates lose their accuracy beyond these, far outside every type that uses them.
constexpr double tiny_value = 0x1p-890;
constexpr double huge_value = 0x1p890;

using Column128 = std::array<double, estimated_rows>;

/// Both are NaN where the value is.
struct Enclosure {
    Column128 low;
    Column128 high;
    bool is_point = false;
};

/// Nonzero where nothing is known.
using Doubts = std::array<uint64_t, estimated_rows>;

void doubt_arguments(const BasicFunction& function, std::span<const Enclosure* const> arguments, Doubts& doubts) {
    using enum BasicFunction::Shape;
    const bool needs_points = function.shape == unknown || function.shape == gamma || function.shape == rising_to_poles;
    const bool minds_zero =
        function.shape != linear && function.shape != gentle && (function.slope == 0 || function.arity != 1);
    const bool has_gaps = function.name() == "pow" && !arguments[1]->is_point;
    for (const Enclosure* const one : arguments) {
        if (one->is_point) {
            continue;
        }
        vectorised([&, &base = arguments.front()->low] {
            for (size_t row = 0; row < estimated_rows; ++row) {
                const bool has_zero = std::signbit(one->low[row]) != std::signbit(one->high[row]);
                doubts[row] |=
                    static_cast<uint64_t>(needs_points | (minds_zero & has_zero) | (has_gaps & (base[row] < 0)));
            }
        });
    }
}

void take_in(const Column128& corner, bool is_first, Enclosure& result, Doubts& doubts) {
    if (is_first) {
        result.low = result.high = corner;
    }
    vectorised([&] {
        for (size_t row = 0; row < estimated_rows; ++row) {
            const double value = corner[row];
            const auto flag = [](bool holds) { return static_cast<uint64_t>(holds); };
            doubts[row] |=
                flag(as_bits(value) == as_bits(no_estimate)) | flag(std::isnan(value) != std::isnan(result.low[row]));
            const uint64_t are_zeros = flag(value == 0) & flag(result.low[row] == 0) & flag(result.high[row] == 0);
            doubts[row] |= are_zeros & flag(std::signbit(value) != std::signbit(result.low[row]));
            result.low[row] = value < result.low[row] ? value : result.low[row];
            result.high[row] = value > result.high[row] ? value : result.high[row];
        }
    });
}

/// A result near 0 or infinity may have got there by rounding, but it has the right sign.
void widen_by(double error, Enclosure& result) {
    const auto toward_zero = [error](double size) {
        return size < tiny_value ? 0 : std::min(size, huge_value) * (1 - error);
    };
    const auto from_zero = [error](double size) {
        return size > huge_value ? INFINITY : std::max(size, tiny_value) * (1 + error);
    };
    vectorised([&] {
        for (size_t row = 0; row < estimated_rows; ++row) {
            const double low = result.low[row];
            const double high = result.high[row];
            result.low[row] = std::signbit(low) ? -from_zero(-low) : toward_zero(low);
            result.high[row] = std::signbit(high) ? -toward_zero(-high) : from_zero(high);
        }
    });
}

void enclose(const BasicFunction& function, std::span<const Enclosure* const> arguments, Enclosure& result,
             Doubts& doubts) {
    constexpr double library_error = 0x1p-45;
    constexpr double arithmetic_error = 0x1p-51;
    doubt_arguments(function, arguments, doubts);
    const Enclosure& a = *arguments.front();
    const Enclosure& b = *arguments.back();
    Column128 corner;
    for (int of_a = 0; of_a < (a.is_point ? 1 : 2); ++of_a) {
        for (int of_b = 0; of_b < (function.arity == 1 || b.is_point ? 1 : 2); ++of_b) {
            function.estimate({(of_a == 0 ? a.low : a.high).data(), (of_b == 0 ? b.low : b.high).data()}, corner.data(),
                              estimated_rows);
            take_in(corner, of_a + of_b == 0, result, doubts);
        }
    }
    result.is_point = function.estimate_is_exact && a.is_point && b.is_point;
    for (size_t row = 0; function.shape == BasicFunction::Shape::gentle && !a.is_point && row < estimated_rows; ++row) {
        const double slack = 2 * (a.high[row] - a.low[row]) + library_error * std::abs(result.low[row]);
        doubts[row] |= slack < 1 ? 0 : 1;
        result.low[row] -= slack;
        result.high[row] += slack;
    }
    const std::string_view name = function.name();
    if (!function.estimate_is_exact) {
        widen_by(name == "add" || name == "sub" || name == "mul" || name == "div" ? arithmetic_error : library_error,
                 result);
    }
}

/// Rounded to nearest, all values beyond a type's range on one side come to the same.
double middle_of(double low, double high, bool rounds_to_nearest) {
    const double least = std::min(std::abs(low), std::abs(high));
    const double most = std::max(std::abs(low), std::abs(high));
    if (std::isnan(low) || std::isnan(high)) {
        return std::isnan(low) && std::isnan(high) ? NAN : no_estimate;
    }
    if (std::signbit(low) != std::signbit(high)) {
        return no_estimate;
    }
    if (rounds_to_nearest && (most < 0x1p-400 || least > 0x1p400)) {
        return std::copysign(most < 1 ? tiny_value : huge_value, low);
    }
    return most < largest_double && most - least <= least * Expression::estimate_error && least > 0 ? low / 2 + high / 2
                                                                                                    : no_estimate;
}

}  // namespace

void Expression::estimate(BasicFunction::Arguments inputs, double* results, size_t count) const {
    thread_local std::vector<Enclosure> values;
    values.resize(nodes.size());
    for (size_t first = 0; first < count; first += estimated_rows) {
        const size_t rows = std::min(estimated_rows, count - first);
        Doubts doubts{};
        for (size_t index = 0; index < nodes.size(); ++index) {
            const Node& node = nodes[index];
            Enclosure& value = values[index];
            if (node.input) {
                std::copy_n(inputs.at(*node.input) + first, rows, value.low.begin());
                value.high = value.low;
                value.is_point = true;
            } else if (node.function == nullptr) {
                value.low.fill(constant_bounds_[index].first);
                value.high.fill(constant_bounds_[index].second);
                value.is_point = value.low[0] == value.high[0];
            } else {
                const std::array<const Enclosure*, 2> arguments = {&values[node.arguments.front()],
                                                                   &values[node.arguments.back()]};
                enclose(*node.function, std::span(arguments).first(node.arguments.size()), value, doubts);
            }
        }
        for (size_t row = 0; row < rows; ++row) {
            results[first + row] = doubts[row] != 0 ? no_estimate
                                                    : middle_of(values.back().low[row], values.back().high[row],
                                                                rounding == Rounding::nearest_even);
        }
    }
}

}  // namespace assay
