#pragma once

#include <mpfr.h>

#include <array>
#include <span>
#include <string>

#include "number/float_format.hpp"

namespace assay {

/// A function of the reals.
struct ExactFunction {
    static constexpr size_t most_arguments = 3;

    /// What `estimate` may be off by, as a share of the result. It is 64 times what the C library is known for.
    static constexpr double estimate_error = 0x1p-45;

    using Arguments = std::array<const double*, most_arguments>;

    std::string_view names;  ///< Apart by spaces.
    size_t arity = 1;
    int (*exact)(mpfr_ptr result, mpfr_srcptr a, mpfr_srcptr b, mpfr_srcptr c, mpfr_rnd_t rounding) = nullptr;
    void (*estimate)(Arguments arguments, double* results, size_t count) = nullptr;
    int slope = 0;  ///< 1 if it never falls, -1 if it never rises.
    bool estimate_is_exact = false;

    [[nodiscard]] std::string_view name() const { return names.substr(0, names.find(' ')); }

    /// Throws an Error that lists the names.
    static const ExactFunction& named(std::string_view name);
};

/// One value of a function, by MPFR.
class ExactValue {
public:
    ExactValue(const ExactFunction& function, std::span<const ValueType> types, std::span<const uint64_t> arguments,
               Rounding rounding);
    ExactValue(const ExactValue&) = delete;
    ExactValue& operator=(const ExactValue&) = delete;
    ~ExactValue() { mpfr_clear(value_); }

    /// An integer saturates, and is 0 for a NaN.
    [[nodiscard]] uint64_t rounded(ValueType type) const;

    struct Errors {
        double ulp = 0;  ///< Above the value, or negative below it.
        double absolute = 0;
        double relative = 0;
    };

    /// All are 0 unless the result is finite and the value within the type's range. The relative error is also 0 for a
    /// value below the normal range.
    [[nodiscard]] Errors errors_of(uint64_t result, ValueType type) const;

    [[nodiscard]] bool is_nan() const { return mpfr_nan_p(value_); }
    [[nodiscard]] std::string text() const;

private:
    [[nodiscard]] uint64_t rounded_to_integer(const TypeInfo& type) const;

    mpfr_t value_;  // Cut toward zero.
    bool is_cut_ = false;
    Rounding rounding_;
};

/// The format to which a type's values are rounded, and the bits below it in a register.
std::pair<FloatFormat, unsigned> rounding_format(ValueType type);

/// The lowest and highest finite value, to the nearest double.
std::pair<double, double> finite_range(ValueType type);

}  // namespace assay
