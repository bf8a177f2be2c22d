#pragma once

#include <mpfr.h>

#include <array>
#include <bit>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "assay/rows.hpp"
#include "number/float_format.hpp"

namespace assay {

/// A function of the reals that MPFR has.
struct BasicFunction {
    static constexpr size_t most_arguments = 3;

    using Arguments = std::array<const double*, most_arguments>;

    /// What is known of its values between two arguments, for bounds.
    enum class Shape : uint8_t {
        monotonic,        ///< Strictly so in each argument, on either side of 0.
        linear,           ///< Across 0 too.
        stepped,          ///< Monotonic, but not strictly.
        gentle,           ///< Its slope is at most 1.
        rising_to_poles,  ///< They are at least 1 apart.
        gamma,            ///< Monotonic where digamma keeps its sign.
        unknown,
    };

    std::string_view names;  ///< Apart by spaces.
    size_t arity = 1;
    int (*exact)(mpfr_ptr result, mpfr_srcptr a, mpfr_srcptr b, mpfr_srcptr c, mpfr_rnd_t rounding) = nullptr;
    void (*estimate)(Arguments arguments, double* results, size_t count) = nullptr;
    int slope = 0;  ///< 1 if it never falls, -1 if it never rises.
    bool estimate_is_exact = false;
    Shape shape = Shape::monotonic;

    [[nodiscard]] std::string_view name() const { return names.substr(0, names.find(' ')); }

    /// Null if there is none. C's names may end in f.
    static const BasicFunction* find(std::string_view name);
    static std::string all_names();
};

/// An estimate that says nothing. No narrower NaN widens to it.
inline constexpr double no_estimate = std::bit_cast<double>(uint64_t{0x7ff8'0000'0000'0001});

class Expression;

/// One of those, or an expression in them.
class ExactFunction {
public:
    static constexpr size_t most_arguments = BasicFunction::most_arguments;

    /// An expression calls the inputs by their names, or else x, y and z. Throws an Error that points into the text.
    ExactFunction(std::string_view text, const std::vector<Column>& inputs, Rounding rounding);

    void estimate(BasicFunction::Arguments arguments, double* results, size_t count) const;

    /// Up to the last that it names.
    [[nodiscard]] size_t inputs_used() const;

    std::string name;
    size_t arity = 1;
    int slope = 0;
    double estimate_error = 0;  ///< What an estimate may be off by, as a share of it.

    // It has one of these.
    const BasicFunction* basic = nullptr;
    std::shared_ptr<const Expression> expression;
};

}  // namespace assay
