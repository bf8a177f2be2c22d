#pragma once

#include "jobs/diff/host/exact_function.hpp"

namespace assay {

/// One value of a function, by MPFR.
class ExactValue {
public:
    /// Throws an Error for an expression whose rounding to `result_type` stays in doubt.
    ExactValue(const ExactFunction& function, std::span<const ValueType> types, std::span<const uint64_t> arguments,
               Rounding rounding, ValueType result_type);
    ExactValue(const ExactValue&) = delete;
    ExactValue& operator=(const ExactValue&) = delete;
    ~ExactValue() = default;

    /// An integer saturates, and is 0 for a NaN.
    [[nodiscard]] uint64_t rounded() const;

    struct Errors {
        double ulp = 0;  ///< Above the value, or negative below it.
        double absolute = 0;
        double relative = 0;
    };

    /// All are 0 unless the result is finite and the value within the type's range. The relative error is also 0 for a
    /// value below the normal range.
    [[nodiscard]] Errors errors_of(uint64_t result) const;

    [[nodiscard]] bool is_nan() const { return mpfr_nan_p(value_); }
    [[nodiscard]] std::string text() const;

private:
    static constexpr mpfr_prec_t precision = 192;

    [[nodiscard]] uint64_t rounded_to_integer(const TypeInfo& type) const;
    bool settle(const Expression& expression, std::span<const mpfr_ptr> arguments, mpfr_prec_t bits);

    std::array<mp_limb_t, precision / GMP_NUMB_BITS> digits_{};
    mpfr_t value_;  // Cut toward zero.
    bool is_cut_ = false;
    Rounding rounding_;
    ValueType type_;
};

/// The format to which a type's values are rounded, and the bits below it in a register.
std::pair<FloatFormat, unsigned> rounding_format(ValueType type);

/// The lowest and highest finite value, to the nearest double.
std::pair<double, double> finite_range(ValueType type);

}  // namespace assay
