#include "jobs/diff/host/exact_function.hpp"

#include <cmath>
#include <numbers>

#include "number/lane_float.hpp"
#include "support/fail.hpp"
#include "support/simd.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

constexpr mpfr_prec_t precision = 192;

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
constexpr ExactFunction define(std::string_view names, Estimate /*estimate*/, int slope = 0,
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
    const auto loop = [](ExactFunction::Arguments x, double* results, size_t count) {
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

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define ASSAY_LIKE_C(name, names, ...) \
    define<mpfr_##name>(names, [](double a) { return std::name(a); } __VA_OPT__(, ) __VA_ARGS__)

const ExactFunction functions[] = {
    define<mpfr_exp2>(
        "exp2 ex2", [](double a) { return quick_exp2(a); }, 1),
    ASSAY_LIKE_C(exp, "exp", 1),
    ASSAY_LIKE_C(expm1, "expm1", 1),
    ASSAY_LIKE_C(log2, "log2 lg2", 1),
    ASSAY_LIKE_C(log, "log", 1),
    ASSAY_LIKE_C(log10, "log10", 1),
    ASSAY_LIKE_C(log1p, "log1p", 1),
    ASSAY_LIKE_C(sin, "sin"),
    ASSAY_LIKE_C(cos, "cos"),
    ASSAY_LIKE_C(tan, "tan"),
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
    define<mpfr_rint_floor>(
        "floor", [](double a) { return std::floor(a); }, 1, true),
    define<mpfr_rint_ceil>(
        "ceil", [](double a) { return std::ceil(a); }, 1, true),
    define<mpfr_rint_trunc>(
        "trunc", [](double a) { return std::trunc(a); }, 1, true),
    define<mpfr_rint_roundeven>(
        "rint", [](double a) { return std::nearbyint(a); }, 1, true),
    define<mpfr_add>("add", [](double a, double b) { return a + b; }),
    define<mpfr_sub>("sub", [](double a, double b) { return a - b; }),
    define<mpfr_mul>("mul", [](double a, double b) { return a * b; }),
    define<mpfr_div>("div", [](double a, double b) { return a / b; }),
    define<mpfr_pow>("pow", [](double a, double b) { return std::pow(a, b); }),
    define<mpfr_atan2>("atan2", [](double a, double b) { return std::atan2(a, b); }),
    define<mpfr_hypot>("hypot", [](double a, double b) { return std::hypot(a, b); }),
    define<mpfr_fma>("fma", [](double a, double b, double c) { return std::fma(a, b, c); }),
};

void set_value(mpfr_ptr number, uint64_t bits, ValueType type) {
    if (info(type).kind == ValueKind::floating) {
        mpfr_set_d(number, to_double(float_format(type), bits), MPFR_RNDN);
    } else if (info(type).kind == ValueKind::signed_integer) {
        mpfr_set_si(number, sign_extend(bits, info(type).bits), MPFR_RNDN);
    } else {
        mpfr_set_ui(number, bits, MPFR_RNDN);
    }
}

struct ThreadCaches {
    ~ThreadCaches() { mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE); }
};

}  // namespace

const ExactFunction& ExactFunction::named(std::string_view name) {
    std::vector<std::string_view> known;
    for (const ExactFunction& function : functions) {
        if (std::ranges::count(words(function.names), lower_case(name)) != 0) {
            return function;
        }
        known.push_back(function.name());
    }
    bad_input("--exact has no function {}; choose one of {}", in_quotes(name), fmt::join(known, ", "));
}

std::pair<FloatFormat, unsigned> rounding_format(ValueType type) {
    return type == ValueType::tf32 ? std::pair(tf32_format, tf32_padding_bits) : std::pair(float_format(type), 0U);
}

std::pair<double, double> finite_range(ValueType type) {
    if (info(type).kind == ValueKind::floating) {
        const FloatFormat format = rounding_format(type).first;
        return {-to_double(format, format.max_finite()), to_double(format, format.max_finite())};
    }
    const bool is_signed = info(type).kind == ValueKind::signed_integer;
    const double end = std::ldexp(1.0, static_cast<int>(info(type).bits) - (is_signed ? 1 : 0));
    return {is_signed ? -end : 0, end - 1};
}

ExactValue::ExactValue(const ExactFunction& function, std::span<const ValueType> types,
                       std::span<const uint64_t> arguments, Rounding rounding)
    : rounding_(rounding) {
    thread_local const ThreadCaches caches;
    MPFR_DECL_INIT(a, 64);
    MPFR_DECL_INIT(b, 64);
    MPFR_DECL_INIT(c, 64);
    const mpfr_ptr numbers[] = {a, b, c};
    for (size_t index = 0; index < function.arity; ++index) {
        set_value(numbers[index], arguments[index], types[index]);
    }
    mpfr_init2(value_, precision);
    is_cut_ = function.exact(value_, a, b, c, MPFR_RNDZ) != 0;
    if (rounding == Rounding::down && mpfr_zero_p(value_) && !is_cut_) {
        function.exact(value_, a, b, c, MPFR_RNDD);  // The sign of a sum of zero depends on the rounding.
    }
}

uint64_t ExactValue::rounded_to_integer(const TypeInfo& type) const {
    constexpr mpfr_rnd_t modes[] = {MPFR_RNDN, MPFR_RNDZ, MPFR_RNDD, MPFR_RNDU};
    MPFR_DECL_INIT(sticky, precision + 1);
    mpfr_set(sticky, value_, MPFR_RNDN);
    if (is_cut_) {
        mpfr_signbit(value_) ? mpfr_nextbelow(sticky) : mpfr_nextabove(sticky);
    }
    const mpfr_rnd_t mode = modes[static_cast<size_t>(rounding_)];
    if (type.kind != ValueKind::signed_integer) {
        return std::min<uint64_t>(mpfr_get_ui(sticky, mode), low_bits(type.bits));
    }
    const auto highest = static_cast<int64_t>(low_bits(type.bits - 1));
    return std::clamp<int64_t>(mpfr_get_si(sticky, mode), -highest - 1, highest) & low_bits(type.bits);
}

uint64_t ExactValue::rounded(ValueType type) const {
    constexpr mpfr_exp_t widest_exponent = 1 << 16;
    constexpr int kept_bits = 62;
    if (info(type).kind != ValueKind::floating) {
        return rounded_to_integer(info(type));
    }
    const auto [format, padding] = rounding_format(type);
    const bool is_negative = mpfr_signbit(value_) != 0;
    if (mpfr_number_p(value_) == 0) {
        return (mpfr_nan_p(value_) ? format.magnitude_mask()
                                   : format.infinity() | (is_negative ? format.sign_bit() : 0))
               << padding;
    }
    ExactNumber number{is_negative, is_cut_ ? 1U : 0U, -widest_exponent};
    if (!mpfr_zero_p(value_)) {
        MPFR_DECL_INIT(scaled, precision);
        mpfr_abs(scaled, value_, MPFR_RNDN);
        mpfr_set_exp(scaled, kept_bits);
        number.significand |= mpfr_get_ui(scaled, MPFR_RNDZ) | (mpfr_integer_p(scaled) != 0 ? 0 : 1);
        number.exponent =
            static_cast<int>(std::clamp(mpfr_get_exp(value_), -widest_exponent, widest_exponent)) - kept_bits;
    }
    return round_to_format(format, number, rounding_) << padding;
}

ExactValue::Errors ExactValue::errors_of(uint64_t result, ValueType type) const {
    const auto [lowest, highest] = finite_range(type);
    MPFR_DECL_INIT(error, precision);
    set_value(error, result, type);
    if (mpfr_number_p(error) == 0 || mpfr_number_p(value_) == 0 || mpfr_cmp_d(value_, lowest) < 0 ||
        mpfr_cmp_d(value_, highest) > 0) {
        return {};
    }
    mpfr_sub(error, error, value_, MPFR_RNDN);
    const bool is_float = info(type).kind == ValueKind::floating;
    const FloatFormat format = rounding_format(type).first;
    const mpfr_exp_t least_exponent = is_float ? format.min_exponent() : 0;
    const mpfr_exp_t exponent = mpfr_zero_p(value_) ? least_exponent - 1 : mpfr_get_exp(value_) - 1;
    MPFR_DECL_INIT(share, precision);
    mpfr_mul_2si(share, error, is_float ? format.fraction_bits - std::max(exponent, least_exponent) : 0, MPFR_RNDN);
    Errors errors{mpfr_get_d(share, MPFR_RNDN), std::abs(mpfr_get_d(error, MPFR_RNDN))};
    if (exponent >= least_exponent) {
        mpfr_div(share, error, value_, MPFR_RNDN);
        errors.relative = std::abs(mpfr_get_d(share, MPFR_RNDN));
    }
    return errors;
}

std::string ExactValue::text() const {
    std::array<char, 64> digits{};
    mpfr_snprintf(digits.data(), digits.size(), "%.20Rg", value_);
    return digits.data();
}

}  // namespace assay
