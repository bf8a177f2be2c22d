#pragma once

// Interval arithmetic on MPFR's functions.

#include <optional>

#include "jobs/diff/host/expression.hpp"

namespace assay {

class Real {
public:
    explicit Real(mpfr_prec_t bits) { mpfr_init2(number_, bits); }
    Real(Real&& other) noexcept : Real(MPFR_PREC_MIN) { mpfr_swap(number_, other.number_); }
    ~Real() { mpfr_clear(number_); }

    [[nodiscard]] mpfr_ptr get() { return number_; }
    [[nodiscard]] mpfr_srcptr get() const { return number_; }

private:
    mpfr_t number_;
};

/// The true value is between them. Both are NaN if it is.
struct Bounds {
    Real low;
    Real high;
    bool is_open = false;  ///< It is neither of them.

    [[nodiscard]] bool is_point() const { return mpfr_nan_p(low.get()) || mpfr_equal_p(low.get(), high.get()) != 0; }
};

Bounds bounds_of_constant(const std::string& text, mpfr_prec_t bits);

/// Nothing if so few bits give none.
std::optional<Bounds> bounds_of(const Expression& expression, std::span<const mpfr_ptr> inputs, mpfr_prec_t bits);

}  // namespace assay
