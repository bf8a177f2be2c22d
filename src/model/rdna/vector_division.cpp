// The special functions, and the steps from which compilers build a division and a sine.

#include "model/rdna/floats.hpp"
#include "number/amd/division.hpp"

namespace assay::model::rdna {
namespace {

/// The chip's tables are not published, so these give the nearest value to the true one.
template <typename F>
void define_special_functions(Operations& table) {
    const auto add = [&](std::string_view stems, double (*function)(double), unsigned traits = Operation::flushes_f32) {
        table.add(
            named<F>(stems), type_of<F>, {type_of<F>},
            [function](Wide x) {
                const auto a = static_cast<typename F::Word>(x.a);
                return F::result(static_cast<typename F::Host>(function(F::value(a))), x.setting, a);
            },
            Operation::is_approximate | Operation::ignores_rounding | traits);
    };
    add("rcp rcp_iflag s_rcp", [](double a) { return 1 / a; });
    add("rsq s_rsq", [](double a) { return 1 / std::sqrt(a); });
    add("sqrt s_sqrt", [](double a) { return std::sqrt(a); });
    add("exp s_exp", [](double a) { return std::exp2(a); });
    add("log s_log", [](double a) { return std::log2(a); });
    add(
        "sin", [](double a) { return amd::sine_of_turns(a, 0); }, 0);
    add(
        "cos", [](double a) { return amd::sine_of_turns(a, 1); }, 0);
}

template <typename F>
void define_steps(Operations& table) {
    using In = typename F::In;
    constexpr Type t = type_of<F>;
    table.add(named<F>("div_fixup"), t, {t, t, t}, [](In x) { return amd::fixed_quotient<F>(x); });
    if constexpr (t != f16) {
        const auto narrowed = [](Wide x) {
            using Word = typename F::Word;
            return In{static_cast<Word>(x.a), static_cast<Word>(x.b), static_cast<Word>(x.c), static_cast<Word>(x.d),
                      x.setting};
        };
        table.add_with_carry(
            named<F>("div_scale"), t, {t, t, t},
            [=](Wide wide) {
                const In x = narrowed(wide);
                const bool has_zero = F::is_zero(x.b) || F::is_zero(x.c);
                return has_zero
                           ? F::default_nan
                           : F::result(std::ldexp(F::value(x.a), amd::DivisionScale<F>(x).exponent), x.setting, x.a);
            },
            [=](Wide x) { return amd::DivisionScale<F>(narrowed(x)).scales_quotient; });
        table.add(named<F>("div_fmas"), t, {t, t, t, mask}, [=](Wide x) { return amd::unscaled_fma<F>(narrowed(x)); });
    }
}

}  // namespace

void define_division(Operations& table) {
    define_special_functions<F16>(table);
    define_special_functions<F32>(table);
    define_special_functions<F64>(table);
    define_steps<F16>(table);
    define_steps<F32>(table);
    define_steps<F64>(table);
    table.add("trig_preop_f64", f64, {f64, b32}, [](Wide x) { return amd::segment_of_two_over_pi(x); });
}

}  // namespace assay::model::rdna
