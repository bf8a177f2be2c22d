#include "jobs/diff/host/exact_value.hpp"

#include <cmath>

#include "jobs/diff/host/bounds.hpp"
#include "number/cell.hpp"
#include "number/lane_float.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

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
                       std::span<const uint64_t> arguments, Rounding rounding, ValueType result_type)
    : rounding_(rounding), type_(result_type) {
    constexpr mpfr_prec_t most_bits = 64 * precision;
    thread_local const ThreadCaches caches;
    MPFR_DECL_INIT(a, 64);
    MPFR_DECL_INIT(b, 64);
    MPFR_DECL_INIT(c, 64);
    const mpfr_ptr numbers[] = {a, b, c};
    for (size_t index = 0; index < function.arity; ++index) {
        set_value(numbers[index], arguments[index], types[index]);
    }
    mpfr_custom_init_set(value_, MPFR_NAN_KIND, 0, precision, digits_.data());
    if (function.basic != nullptr) {
        is_cut_ = function.basic->exact(value_, a, b, c, MPFR_RNDZ) != 0;
        if (rounding == Rounding::down && mpfr_zero_p(value_) && !is_cut_) {
            function.basic->exact(value_, a, b, c, MPFR_RNDD);  // The sign of a sum of zero depends on the rounding.
        }
        return;
    }
    for (mpfr_prec_t bits = precision; bits <= most_bits; bits *= 2) {
        if (settle(*function.expression, numbers, bits)) {
            return;
        }
    }
    std::vector<std::string> cells;
    std::ranges::transform(arguments, types, std::back_inserter(cells), format_cell);
    unsupported(
        "{} bits cannot tell how {} rounds at {}; write it so that nothing cancels or overflows there, or leave that "
        "input out with --range",
        with_commas(most_bits), function.name, fmt::join(cells, ", "));
}

/// Returns whether both bounds round alike, and are so close that either serves to measure errors.
bool ExactValue::settle(const Expression& expression, std::span<const mpfr_ptr> arguments, mpfr_prec_t bits) {
    std::optional<Bounds> bounds = bounds_of(expression, arguments, bits);
    if (!bounds) {
        return false;
    }
    const mpfr_ptr low = bounds->low.get();
    const mpfr_ptr high = bounds->high.get();
    const auto take = [&](mpfr_ptr end, bool is_high) {
        // Just inside an open end, which cut toward zero is the end itself if that is the nearer to zero.
        if (bounds->is_open && (mpfr_signbit(end) == 0) == is_high) {
            is_high ? mpfr_nextbelow(end) : mpfr_nextabove(end);
        }
        is_cut_ = mpfr_set(value_, end, MPFR_RNDZ) != 0 || bounds->is_open;
        return rounded();
    };
    if (bounds->is_point()) {
        take(low, false);
        return true;
    }
    const uint64_t of_low = take(low, false);
    const double low_error = errors_of(of_low).ulp;
    return take(high, true) == of_low && std::abs(errors_of(of_low).ulp - low_error) < 0x1p-40;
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

uint64_t ExactValue::rounded() const {
    const ValueType type = type_;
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

ExactValue::Errors ExactValue::errors_of(uint64_t result) const {
    const ValueType type = type_;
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
    // Subnormal values have no relative error, but for one that rounds up to a normal, as its estimate may do too.
    const double least_counted =
        std::ldexp(1 - std::ldexp(1, -2 - static_cast<int>(format.fraction_bits)), format.min_exponent());
    if (exponent >= least_exponent || (is_float && std::abs(mpfr_get_d(value_, MPFR_RNDN)) >= least_counted)) {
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
