#include "jobs/diff/host/bounds.hpp"

#include <algorithm>

namespace assay {
namespace {

using Shape = BasicFunction::Shape;

bool may_have_zero(const Bounds& bounds) {
    const int low = mpfr_sgn(bounds.low.get());
    const int high = mpfr_sgn(bounds.high.get());
    return !bounds.is_point() && (bounds.is_open ? low < 0 && high > 0 : low <= 0 && high >= 0);
}

Real width_of(const Bounds& bounds) {
    Real width(64);
    mpfr_sub(width.get(), bounds.high.get(), bounds.low.get(), MPFR_RNDU);
    return width;
}

template <typename Test>
bool holds_of_both_ends(int (*function)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t), const Bounds& bounds, const Test& test) {
    Real low(mpfr_get_prec(bounds.low.get()));
    Real high(mpfr_get_prec(bounds.low.get()));
    function(low.get(), bounds.low.get(), MPFR_RNDN);
    function(high.get(), bounds.high.get(), MPFR_RNDN);
    return test(low.get(), high.get());
}

/// Whether the function's extremes are at the corners, or for a gentle one near them.
bool is_told_by_corners(const BasicFunction& function, std::span<const Bounds* const> arguments) {
    const Bounds& first = *arguments.front();
    if (std::ranges::all_of(arguments, &Bounds::is_point)) {
        return true;
    }
    switch (function.shape) {
        case Shape::unknown: return false;
        case Shape::linear:
        case Shape::gentle: return true;
        case Shape::rising_to_poles: return mpfr_cmp_ui_2exp(width_of(first).get(), 1, -2) < 0;
        case Shape::gamma:
            return holds_of_both_ends(mpfr_digamma, first,
                                      [](auto a, auto b) { return mpfr_sgn(a) * mpfr_sgn(b) > 0; }) &&
                   (mpfr_sgn(first.low.get()) > 0 || holds_of_both_ends(mpfr_rint_ceil, first, mpfr_equal_p));
        default: break;
    }
    // A negative number has powers only at whole exponents.
    const bool has_gaps = function.name() == "pow" && mpfr_sgn(first.low.get()) < 0 && !arguments[1]->is_point();
    const bool is_harmless_at_zero = function.slope != 0 && function.arity == 1;
    return !has_gaps && (is_harmless_at_zero ||
                         std::ranges::none_of(arguments, [](const Bounds* one) { return may_have_zero(*one); }));
}

/// An open end at 0 takes the sign of the values beside it.
void sign_zeros(Bounds& bounds) {
    if (bounds.is_open && mpfr_zero_p(bounds.low.get())) {
        mpfr_set_zero(bounds.low.get(), 1);
    }
    if (bounds.is_open && mpfr_zero_p(bounds.high.get())) {
        mpfr_set_zero(bounds.high.get(), -1);
    }
}

std::optional<Bounds> apply(const BasicFunction& function, std::span<const Bounds* const> arguments, mpfr_prec_t bits,
                            Rounding rounding) {
    if (!is_told_by_corners(function, arguments)) {
        return std::nullopt;
    }
    const auto ends_of = [&](size_t index) {
        const Bounds& bounds = *arguments[std::min(index, arguments.size() - 1)];
        return index >= arguments.size() || bounds.is_point() ? std::vector{bounds.low.get()}
                                                              : std::vector{bounds.low.get(), bounds.high.get()};
    };
    std::vector<Real> lows;
    std::vector<Real> highs;
    bool is_inexact = false;
    for (const mpfr_srcptr a : ends_of(0)) {
        for (const mpfr_srcptr b : ends_of(1)) {
            is_inexact = function.exact(lows.emplace_back(bits).get(), a, b, b, MPFR_RNDD) != 0;
            function.exact(highs.emplace_back(bits).get(), a, b, b, MPFR_RNDU);
        }
    }
    const auto is_nan = [](const Real& real) { return mpfr_nan_p(real.get()); };
    const auto is_less = [](const Real& a, const Real& b) { return mpfr_less_p(a.get(), b.get()) != 0; };
    if ((std::ranges::any_of(lows, is_nan) && !std::ranges::all_of(lows, is_nan)) ||
        (function.shape == Shape::rising_to_poles && is_less(highs.back(), lows.front()))) {
        return std::nullopt;
    }
    const bool is_strict = function.shape != Shape::stepped && std::ranges::all_of(arguments, [](const Bounds* one) {
                               return one->is_point() || one->is_open;
                           });
    Bounds result{std::move(*std::ranges::min_element(lows, is_less)),
                  std::move(*std::ranges::max_element(highs, is_less))};
    if (function.shape == Shape::gentle && lows.size() > 1) {
        const Real width = width_of(*arguments.front());
        mpfr_sub(result.low.get(), result.low.get(), width.get(), MPFR_RNDD);
        mpfr_add(result.high.get(), result.high.get(), width.get(), MPFR_RNDU);
    }
    result.is_open = lows.size() == 1 ? is_inexact : is_strict && !result.is_point();
    if (result.is_point() && rounding != Rounding::down) {
        mpfr_set(result.low.get(), result.high.get(), MPFR_RNDN);  // The sign of a sum of zero depends on the rounding.
    }
    sign_zeros(result);
    return result;
}

}  // namespace

Bounds bounds_of_constant(const std::string& text, mpfr_prec_t bits) {
    Bounds bounds{Real(bits), Real(bits)};
    for (const auto& [end, rounding] :
         {std::pair(bounds.low.get(), MPFR_RNDD), std::pair(bounds.high.get(), MPFR_RNDU)}) {
        bounds.is_open =
            (text == "pi" ? mpfr_const_pi(end, rounding) : mpfr_strtofr(end, text.c_str(), nullptr, 0, rounding)) != 0;
    }
    return bounds;
}

std::optional<Bounds> bounds_of(const Expression& expression, std::span<const mpfr_ptr> inputs, mpfr_prec_t bits) {
    std::vector<Bounds> values;
    values.reserve(expression.nodes.size());
    for (const Expression::Node& node : expression.nodes) {
        if (node.input) {
            Bounds& point = values.emplace_back(Bounds{Real(bits), Real(bits)});
            mpfr_set(point.low.get(), inputs[*node.input], MPFR_RNDN);
            mpfr_set(point.high.get(), inputs[*node.input], MPFR_RNDN);
        } else if (node.function == nullptr) {
            values.push_back(bounds_of_constant(node.constant, bits));
        } else {
            std::vector<const Bounds*> arguments;
            for (const size_t argument : node.arguments) {
                arguments.push_back(&values[argument]);
            }
            std::optional<Bounds> result = apply(*node.function, arguments, bits, expression.rounding);
            if (!result) {
                return std::nullopt;
            }
            values.push_back(std::move(*result));
        }
    }
    return std::move(values.back());
}

}  // namespace assay
