#include "jobs/diff/host/estimates.hpp"

#include <cmath>

#include "jobs/diff/host/exact_value.hpp"
#include "number/columns.hpp"
#include "number/lane_float.hpp"
#include "support/simd.hpp"

namespace assay {
namespace {

bool is_float(ValueType type) {
    return info(type).kind == ValueKind::floating;
}

/// Calls `use` with a function that rounds a double to the type's bits, which are at most 32.
template <typename Use>
bool with_rounder(ValueType type, Rounding rounding, const Use& use) {
    if (type == ValueType::f32 && rounding == Rounding::nearest_even) {
        return use([](double value) { return as_bits(static_cast<float>(value)); });
    }
    if (is_float(type)) {
        return use([narrow = Narrowing<uint64_t>(rounding_format(type).first, rounding),
                    padding = rounding_format(type).second](double value) {
            return static_cast<uint32_t>(narrow(as_bits(value)) << padding);
        });
    }
    return use([rounding, range = finite_range(type)](double value) {
        const bool goes_up = rounding == Rounding::up || (rounding == Rounding::toward_zero && value < 0);
        const double whole = rounding == Rounding::nearest_even ? std::nearbyint(value)
                                                                : (goes_up ? std::ceil(value) : std::floor(value));
        return static_cast<uint32_t>(
            static_cast<int64_t>(std::isnan(whole) ? 0 : std::clamp(whole, range.first, range.second)));
    });
}

template <typename Word, typename Round>
bool round_with(Estimates given, double margin, Round round, const Word* own, Word* correct, uint32_t* is_undecided) {
    uint32_t any_undecided = 0;
    ASSAY_INDEPENDENT_LANES
    for (size_t row = 0; row < given.rows; ++row) {
        const double value = given.values[row];
        const Word result = own[row];
        const uint32_t low = round(value * (1 - margin));
        const double other = given.results[row];
        const double unless_both_are_nan = std::isnan(value) ? other : 0;
        correct[row] = std::isnan(unless_both_are_nan) ? result : static_cast<Word>(low);
        is_undecided[row] = low ^ round(value * (1 + margin));
        any_undecided |= is_undecided[row];
    }
    return any_undecided != 0;
}

struct RowErrors {
    double ulps;
    double absolute;
    double relative;
};

/// `relate(error, size)` gives the relative error, or what stands for it.
/// Sizes are clamped as integers. From comparisons of doubles g++ makes a product for each outcome, and the unused ones
/// can be subnormal, which is slow on Intel's processors.
template <typename Relate>
RowErrors errors_of(double value, double result, const Scale& scale, Relate relate) {
    const auto as_integer = [](double number) { return std::bit_cast<int64_t>(number); };
    double error = result - value;
    error = value >= scale.lowest ? error : 0;
    error = value <= scale.highest ? error : 0;
    error = std::abs(error) < INFINITY ? error : 0;
    const int64_t size = std::min(std::max(as_integer(std::abs(value)), as_integer(scale.smallest_normal)),
                                  as_integer(std::max(scale.highest, -scale.lowest)));
    const uint64_t binade = std::min(size, as_integer(scale.last_binade)) & f64_format.infinity();
    const double ulps_per_unit = as_float(as_bits(scale.binade_ulps) + f64_format.one() - binade);
    const double normal_error = std::abs(value) >= scale.smallest_normal ? std::abs(error) : 0;
    return {error * ulps_per_unit, std::abs(error), relate(normal_error, std::bit_cast<double>(size))};
}

/// As integers, doubles above 0 keep their order, and the loop vectorises.
template <typename ErrorsAt>
ErrorExtremes extremes_over(size_t rows, ErrorsAt errors_at) {
    return vectorised([=] {
        int64_t below = 0;
        int64_t above = 0;
        int64_t absolute = 0;
        int64_t relative = 0;
        for (size_t row = 0; row < rows; ++row) {
            const RowErrors errors = errors_at(row);
            below = std::max(below, std::bit_cast<int64_t>(-errors.ulps));
            above = std::max(above, std::bit_cast<int64_t>(errors.ulps));
            absolute = std::max(absolute, std::bit_cast<int64_t>(errors.absolute));
            relative = std::max(relative, std::bit_cast<int64_t>(errors.relative));
        }
        return ErrorExtremes{-std::bit_cast<double>(below), std::bit_cast<double>(above),
                             std::bit_cast<double>(absolute), std::bit_cast<double>(relative)};
    });
}

/// Where a guide moves by more than `least` times its size, the results must not move against it and the slope.
uint64_t count_steps_against(const double* results, const double* guide, size_t rows, double slope, double least) {
    const double* const results_before = results - 1;
    const double* const guide_before = guide - 1;
    uint64_t count = 0;
    for (size_t row = 0; row < rows; ++row) {
        const double step = guide[row] - guide_before[row];
        const double direction = std::copysign(1.0, step) * slope;
        const double threshold = least == 0 ? 0 : std::abs(guide_before[row]) * least;
        const double agreement = direction * (results[row] - results_before[row]);
        count += (std::abs(step) > threshold ? agreement : 0) < 0 ? 1 : 0;
    }
    return count;
}

}  // namespace

void widen(const std::byte* bytes, ValueType type, double* values, size_t count) {
    with_word_type(info(type).bytes(), [&]<typename Word>(Word) {
        const auto fill = [=](const auto& value_of) {
            vectorised([=] {
                ASSAY_INDEPENDENT_LANES
                for (size_t row = 0; row < count; ++row) {
                    values[row] = static_cast<double>(value_of(load<Word>(bytes + row * sizeof(Word))));
                }
            });
        };
        if (info(type).kind == ValueKind::signed_integer) {
            fill([](Word bits) { return static_cast<std::make_signed_t<Word>>(bits); });
        } else if (!is_float(type)) {
            fill(std::identity());
        } else if constexpr (sizeof(Word) >= sizeof(float)) {
            fill([](Word bits) { return as_float(bits); });
        } else {
            fill([format = float_format(type)](Word bits) { return to_double(format, bits); });
        }
    });
}

bool round_estimates(Estimates given, double margin, ValueType type, Rounding rounding, const std::byte* own,
                     std::byte* correct, uint32_t* is_undecided) {
    bool any_undecided = with_word_type(info(type).bytes(), [&]<typename Word>(Word) {
        return with_rounder(type, rounding, [&](auto round) {
            return vectorised([&] {
                return round_with(given, margin, round, reinterpret_cast<const Word*>(own),
                                  reinterpret_cast<Word*>(correct), is_undecided);
            });
        });
    });
    // A double's own overflow or underflow matters only then.
    for (size_t row = 0; rounding != Rounding::nearest_even && margin != 0 && row < given.rows; ++row) {
        if (given.values[row] == 0 || std::isinf(given.values[row])) {
            is_undecided[row] = 1;
            any_undecided = true;
        }
    }
    return any_undecided;
}

Scale::Scale(ValueType type) : lowest(finite_range(type).first), highest(finite_range(type).second) {
    if (const FloatFormat format = rounding_format(type).first; is_float(type)) {
        smallest_normal = to_double(format, format.min_normal());
        last_binade = highest;
        binade_ulps = static_cast<double>(format.min_normal());
    }
}

void measure_errors(Estimates given, const Scale& scale, ErrorColumns errors) {
    vectorised([=] {
        ASSAY_INDEPENDENT_LANES
        for (size_t row = 0; row < given.rows; ++row) {
            const RowErrors found = errors_of(given.values[row], given.results[row], scale, std::divides());
            errors.ulps[row] = found.ulps;
            errors.absolute[row] = found.absolute;
            errors.relative[row] = found.relative;
        }
    });
}

ErrorExtremes extremes_of(ErrorColumns errors, size_t rows) {
    return extremes_over(rows, [=](size_t row) {
        return RowErrors{errors.ulps[row], errors.absolute[row], errors.relative[row]};
    });
}

ErrorExtremes extremes_of(Estimates given, const Scale& scale, double relative_bar) {
    constexpr double allows_for_rounding = 1 - 0x1p-50;
    const auto excess = [bar = relative_bar * allows_for_rounding](double error, double size) {
        return error - bar * size;
    };
    ErrorExtremes extremes = extremes_over(
        given.rows, [=](size_t row) { return errors_of(given.values[row], given.results[row], scale, excess); });
    extremes.relative = extremes.relative > 0 ? INFINITY : 0;
    return extremes;
}

uint64_t count_wrong_steps(Estimates given, const double* inputs, double slope, double margin) {
    return vectorised([=] {
        return slope != 0 ? count_steps_against(given.results, inputs, given.rows, slope, 0)
                          : count_steps_against(given.results, given.values, given.rows, 1, margin);
    });
}

}  // namespace assay
