#include "jobs/diff/host/exact_function.hpp"

#include <cmath>
#include <numbers>

#include "jobs/diff/host/expression.hpp"
#include "number/lane_float.hpp"
#include "support/fail.hpp"
#include "support/simd.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

using enum BasicFunction::Shape;

/// Has no branch, so that it vectorises. Beyond the range of every narrower type it gives 2^900 or 2^-900.
double quick_exp2(double x) {
    constexpr double widest = 900;
    constexpr double makes_whole = 0x1.8p52;
    constexpr size_t degree = 12;
    static constexpr auto taylor = [] {
        std::array<double, degree + 1> terms{1};
        for (size_t power = 1; power <= degree; ++power) {
            terms[power] = terms[power - 1] * std::numbers::ln2 / static_cast<double>(power);
        }
        return terms;
    }();
    const double bounded = x < -widest ? -widest : (x > widest ? widest : x);
    const double shifted = bounded + makes_whole;
    const double fraction = bounded - (shifted - makes_whole);
    // The even and the odd powers apart, which halves the wait for each result.
    const double square = fraction * fraction;
    double even = taylor[degree];
    double odd = 0;
#pragma GCC unroll 6
    for (size_t power = degree; power != 0; power -= 2) {
        odd = power == degree ? taylor[power - 1] : std::fma(odd, square, taylor[power - 1]);
        even = std::fma(even, square, taylor[power - 2]);
    }
    const double sum = std::fma(odd, fraction, even);
    const double finite = sum * as_float((as_bits(shifted) + f64_format.bias()) << f64_format.fraction_bits);
    return std::abs(x) == INFINITY ? (x < 0 ? 0 : x) : finite;
}

template <auto exact, typename Estimate>
constexpr BasicFunction define(std::string_view names, Estimate /*estimate*/, int slope = 0,
                               bool estimate_is_exact = false) {
    constexpr size_t arity =
        std::is_invocable_v<Estimate, double> ? 1 : (std::is_invocable_v<Estimate, double, double> ? 2 : 3);
    const auto by_mpfr = [](mpfr_ptr result, mpfr_srcptr a, mpfr_srcptr b, mpfr_srcptr c, mpfr_rnd_t rounding) {
        if constexpr (arity == 1) {
            return exact(result, a, rounding);
        } else if constexpr (arity == 2) {
            return exact(result, a, b, rounding);
        } else {
            return exact(result, a, b, c, rounding);
        }
    };
    const auto loop = [](BasicFunction::Arguments x, double* results, size_t count) {
        vectorised([=] {
            ASSAY_INDEPENDENT_LANES
            for (size_t row = 0; row < count; ++row) {
                if constexpr (arity == 1) {
                    results[row] = Estimate()(x[0][row]);
                } else if constexpr (arity == 2) {
                    results[row] = Estimate()(x[0][row], x[1][row]);
                } else {
                    results[row] = Estimate()(x[0][row], x[1][row], x[2][row]);
                }
            }
        });
    };
    return {names, arity, by_mpfr, loop, slope, estimate_is_exact};
}

int reciprocal(mpfr_ptr result, mpfr_srcptr a, mpfr_rnd_t rounding) {
    return mpfr_ui_div(result, 1, a, rounding);
}

/// IEEE 754 has -infinity for -0, and MPFR +infinity.
int reciprocal_root(mpfr_ptr result, mpfr_srcptr a, mpfr_rnd_t rounding) {
    return mpfr_zero_p(a) ? reciprocal(result, a, rounding) : mpfr_rec_sqrt(result, a, rounding);
}

int log_of_gamma(mpfr_ptr result, mpfr_srcptr a, mpfr_rnd_t rounding) {
    int sign = 0;
    return mpfr_lgamma(result, &sign, a, rounding);
}

int binary_exponent(mpfr_ptr result, mpfr_srcptr a, mpfr_rnd_t rounding) {
    if (mpfr_regular_p(a)) {
        return mpfr_set_si(result, mpfr_get_exp(a) - 1, rounding);
    }
    mpfr_abs(result, a, rounding);
    return mpfr_log2(result, result, rounding);
}

/// The C library's Bessel functions are only as good as their amplitude, which is no help near a zero.
double unless_near_zero(double value, double argument) {
    return 256 * value * value * (1 + std::abs(argument)) < 1 ? no_estimate : value;
}

/// The reduction is exact.
double sine_of_half_turns(double turns, bool is_cosine) {
    const double reduced = std::remainder(turns, 2);
    const double size = std::abs(reduced);
    if (is_cosine && size < 0.25) {
        return std::cos(std::numbers::pi * size);
    }
    const double folded = is_cosine ? 0.5 - size : std::copysign(std::min(size, 1 - size), reduced);
    return folded == 0 ? (is_cosine ? 0 : std::copysign(0, turns)) : std::sin(std::numbers::pi * folded);
}

constexpr BasicFunction shaped(BasicFunction::Shape shape, BasicFunction function) {
    function.shape = shape;
    return function;
}

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define ASSAY_LIKE_C(name, names, ...) \
    define<mpfr_##name>(names, [](double a) { return std::name(a); } __VA_OPT__(, ) __VA_ARGS__)

const BasicFunction functions[] = {
    define<mpfr_exp2>(
        "exp2 ex2", [](double a) { return quick_exp2(a); }, 1),
    ASSAY_LIKE_C(exp, "exp", 1),
    ASSAY_LIKE_C(expm1, "expm1", 1),
    ASSAY_LIKE_C(log2, "log2 lg2", 1),
    ASSAY_LIKE_C(log, "log", 1),
    ASSAY_LIKE_C(log10, "log10", 1),
    ASSAY_LIKE_C(log1p, "log1p", 1),
    shaped(gentle, ASSAY_LIKE_C(sin, "sin")),
    shaped(gentle, ASSAY_LIKE_C(cos, "cos")),
    shaped(rising_to_poles, ASSAY_LIKE_C(tan, "tan")),
    ASSAY_LIKE_C(asin, "asin", 1),
    ASSAY_LIKE_C(acos, "acos", -1),
    ASSAY_LIKE_C(atan, "atan", 1),
    ASSAY_LIKE_C(sinh, "sinh", 1),
    ASSAY_LIKE_C(cosh, "cosh"),
    ASSAY_LIKE_C(tanh, "tanh", 1),
    ASSAY_LIKE_C(erf, "erf", 1),
    ASSAY_LIKE_C(sqrt, "sqrt", 1),
    ASSAY_LIKE_C(cbrt, "cbrt", 1),
    define<reciprocal>("rcp", [](double a) { return 1 / a; }),
    define<reciprocal_root>(
        "rsqrt rsq", [](double a) { return 1 / std::sqrt(a); }, -1),
    define<mpfr_set>(
        "convert cvt", [](double a) { return a; }, 1, true),
    shaped(stepped, define<mpfr_rint_floor>(
                        "floor", [](double a) { return std::floor(a); }, 1, true)),
    shaped(stepped, define<mpfr_rint_ceil>(
                        "ceil", [](double a) { return std::ceil(a); }, 1, true)),
    shaped(stepped, define<mpfr_rint_trunc>(
                        "trunc", [](double a) { return std::trunc(a); }, 1, true)),
    shaped(stepped, define<mpfr_rint_roundeven>(
                        "rint nearbyint roundeven", [](double a) { return std::nearbyint(a); }, 1, true)),
    shaped(linear, define<mpfr_add>("add", [](double a, double b) { return a + b; })),
    shaped(linear, define<mpfr_sub>("sub", [](double a, double b) { return a - b; })),
    shaped(linear, define<mpfr_mul>("mul", [](double a, double b) { return a * b; })),
    define<mpfr_div>("div", [](double a, double b) { return a / b; }),
    define<mpfr_pow>("pow", [](double a, double b) { return std::pow(a, b); }),
    define<mpfr_atan2>("atan2", [](double a, double b) { return std::atan2(a, b); }),
    define<mpfr_hypot>("hypot", [](double a, double b) { return std::hypot(a, b); }),
    ASSAY_LIKE_C(erfc, "erfc", -1),
    ASSAY_LIKE_C(asinh, "asinh", 1),
    ASSAY_LIKE_C(acosh, "acosh", 1),
    ASSAY_LIKE_C(atanh, "atanh", 1),
    define<mpfr_exp10>(
        "exp10", [](double a) { return std::pow(10, a); }, 1),
    shaped(gamma, define<mpfr_gamma>("tgamma", [](double a) { return std::tgamma(a); })),
    shaped(gamma, define<log_of_gamma>("lgamma",
                                       [](double a) {
                                           int sign = 0;
                                           return ::lgamma_r(a, &sign);
                                       })),
    shaped(gentle, define<mpfr_j0>("j0", [](double a) { return unless_near_zero(::j0(a), a); })),
    shaped(gentle,
           define<mpfr_j1>("j1", [](double a) { return std::abs(a) < 1 ? ::j1(a) : unless_near_zero(::j1(a), a); })),
    shaped(unknown, define<mpfr_y0>("y0", [](double a) { return unless_near_zero(::y0(a), a); })),
    shaped(unknown, define<mpfr_y1>("y1", [](double a) { return unless_near_zero(::y1(a), a); })),
    shaped(unknown, define<mpfr_sinpi>("sinpi", [](double a) { return sine_of_half_turns(a, false); })),
    shaped(unknown, define<mpfr_cospi>("cospi", [](double a) { return sine_of_half_turns(a, true); })),
    shaped(stepped, define<mpfr_rint_round>(
                        "round", [](double a) { return std::round(a); }, 1, true)),
    shaped(stepped, define<binary_exponent>(
                        "logb", [](double a) { return std::logb(a); }, 0, true)),
    define<mpfr_abs>(
        "fabs abs", [](double a) { return std::abs(a); }, 0, true),
    shaped(linear, define<mpfr_neg>(
                       "neg", [](double a) { return -a; }, -1, true)),
    shaped(
        stepped,
        define<mpfr_min>(
            "fmin min",
            [](double a, double b) { return a < b || std::isnan(b) || (a == b && std::signbit(a)) ? a : b; }, 0, true)),
    shaped(stepped,
           define<mpfr_max>(
               "fmax max",
               [](double a, double b) { return a > b || std::isnan(b) || (a == b && !std::signbit(a)) ? a : b; }, 0,
               true)),
    shaped(stepped, define<mpfr_dim>("fdim", [](double a, double b) { return std::fdim(a, b); })),
    shaped(stepped, define<mpfr_copysign>(
                        "copysign",
                        [](double a, double b) { return std::isnan(b) ? no_estimate : std::copysign(a, b); }, 0, true)),
    shaped(unknown, define<mpfr_fmod>(
                        "fmod", [](double a, double b) { return std::fmod(a, b); }, 0, true)),
    shaped(unknown, define<mpfr_remainder>(
                        "remainder", [](double a, double b) { return std::remainder(a, b); }, 0, true)),
    define<mpfr_fma>("fma", [](double a, double b, double c) { return std::fma(a, b, c); }),
};

}  // namespace

const BasicFunction* BasicFunction::find(std::string_view name) {
    const std::string wanted = lower_case(name);
    for (const BasicFunction& function : functions) {
        for (const std::string_view own : words(function.names)) {
            if (wanted == own || wanted == std::string(own) + 'f') {
                return &function;
            }
        }
    }
    return nullptr;
}

std::string BasicFunction::all_names() {
    std::vector<std::string_view> names;
    std::ranges::transform(functions, std::back_inserter(names), &BasicFunction::name);
    std::ranges::sort(names);
    return fmt::format("{}", fmt::join(names, ", "));
}

ExactFunction::ExactFunction(std::string_view text, const std::vector<Column>& inputs, Rounding rounding)
    : basic(BasicFunction::find(trim(text))) {
    constexpr double library_error = 0x1p-45;  // It is 64 times what the C library is known for.
    if (basic != nullptr) {
        name = basic->name();
        arity = basic->arity;
        slope = basic->slope;
        estimate_error = basic->estimate_is_exact ? 0 : library_error;
        return;
    }
    expression = std::make_shared<Expression>(text, inputs, rounding);
    name = trim(text);
    arity = std::clamp<size_t>(inputs.size(), 1, most_arguments);
    estimate_error = Expression::estimate_error;
}

size_t ExactFunction::inputs_used() const {
    return basic != nullptr
               ? arity
               : std::ranges::max_element(expression->nodes, {}, &Expression::Node::input)->input.value_or(0) + 1;
}

void ExactFunction::estimate(BasicFunction::Arguments arguments, double* results, size_t count) const {
    basic != nullptr ? basic->estimate(arguments, results, count) : expression->estimate(arguments, results, count);
}

}  // namespace assay
