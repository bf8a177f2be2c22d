#include <algorithm>

#include "model/rdna/floats.hpp"

namespace assay::model::rdna {
namespace {

using enum Type;

enum class Extreme { least, greatest };

/// How a minimum or maximum treats NaNs.
enum class NanRule {
    by_mode,  ///< A number wins, but in IEEE mode not over a signalling NaN.
    numbers,  ///< gfx12's _num.
    nans,     ///< gfx12's minimum and maximum.
};

template <typename F, NanRule rule>
typename F::Word extreme(Extreme which, typename F::Word a, typename F::Word b, Setting setting) {
    constexpr auto quiet_bit = F::masks.quiet_bit;
    const bool signals = F::is_signalling(a) || F::is_signalling(b);
    if (signals && (rule == NanRule::nans || (rule == NanRule::by_mode && setting.is_ieee))) {
        return (F::is_signalling(a) ? a : b) | quiet_bit;
    }
    if (F::is_nan(a) && F::is_nan(b)) {
        return rule == NanRule::numbers ? a | quiet_bit : a;
    }
    if (F::is_nan(a) || F::is_nan(b)) {
        return F::is_nan(a) == (rule == NanRule::nans) ? a : b;
    }
    return F::is_below(a, b) == (which == Extreme::least) ? a : b;
}

template <typename F, NanRule rule>
typename F::Word median(typename F::In x) {
    const auto pick = [&](Extreme which, auto a, auto b) { return extreme<F, rule>(which, a, b, x.setting); };
    using enum Extreme;
    if (F::is_nan(x.a) || F::is_nan(x.b) || F::is_nan(x.c)) {
        return pick(least, pick(least, x.a, x.b), x.c);
    }
    const auto top = F::value(pick(greatest, pick(greatest, x.a, x.b), x.c));
    if (top == F::value(x.a)) {
        return pick(greatest, x.b, x.c);
    }
    return pick(greatest, x.a, top == F::value(x.b) ? x.c : x.b);
}

template <typename F, NanRule rule>
void define_extremes(Operations& table, const std::string& min, const std::string& max, const std::string& suffix) {
    using In = typename F::In;
    using enum Extreme;
    constexpr Type t = F::type;
    for (const Extreme first : {least, greatest}) {
        const std::string& stem = first == least ? min : max;
        table.add(F::named(stem + suffix), t, {t, t},
                  [first](In x) { return extreme<F, rule>(first, x.a, x.b, x.setting); });
        if constexpr (t != f64) {
            for (const Extreme second : {least, greatest}) {
                table.add(F::named((stem + (second == first ? "3" : (second == least ? min : max))).append(suffix)), t,
                          {t, t, t}, [first, second](In x) {
                              return extreme<F, rule>(second, extreme<F, rule>(first, x.a, x.b, x.setting), x.c,
                                                      x.setting);
                          });
            }
        }
    }
    if constexpr (t != f64 && rule != NanRule::nans) {
        table.add(F::named("med3" + suffix), t, {t, t, t}, [](In x) { return median<F, rule>(x); });
    }
}

template <typename F>
typename F::Word fraction(typename F::In x) {
    const auto value = F::value(x.a);
    const auto bits = F::result(value - std::floor(value), x.setting, x.a);
    return F::is_nan(bits) ? bits : std::min<typename F::Word>(F::masks.magnitude(bits), F::masks.one - 1);
}

template <typename F>
typename F::Word scaled(typename F::In x) {
    constexpr int64_t widest = F::type == f64 ? 4000 : 400;
    const auto exponent = static_cast<int>(std::clamp(sign_extend(x.b, F::type == f16 ? 16 : 32), -widest, widest));
    return F::result(static_cast<typename F::Host>(std::ldexp(static_cast<double>(F::value(x.a)), exponent)), x.setting,
                     x.a);
}

template <typename F>
void define_arithmetic(Operations& table) {
    using In = typename F::In;
    constexpr Type t = F::type;
    constexpr auto sign = F::masks.sign;
    table.add(F::named("add"), t, {t, t},
              [](In x) { return F::result(F::value(x.a) + F::value(x.b), x.setting, x.a, x.b); });
    table.add(F::named("sub"), t, {t, t},
              [](In x) { return F::result(F::value(x.a) - F::value(x.b), x.setting, x.a, x.b ^ sign); });
    table.add(F::named("subrev"), t, {t, t},
              [](In x) { return F::result(F::value(x.b) - F::value(x.a), x.setting, x.b, x.a ^ sign); });
    table.add(F::named("mul"), t, {t, t},
              [](In x) { return F::result(F::value(x.a) * F::value(x.b), x.setting, x.a, x.b); });
    table.add(F::named("fma fmaak fmamk"), t, {t, t, t}, [](In x) {
        return F::result(std::fma(F::value(x.a), F::value(x.b), F::value(x.c)), x.setting, x.a, x.b, x.c);
    });
    table.derive(F::named("fmac"), F::named("fma"), Operation::accumulates);
    table.add(F::named("ldexp"), t, {t, t == f16 ? b16 : b32}, [](In x) { return scaled<F>(x); });

    table.add(
        F::named("floor"), t, {t}, [](In x) { return F::result(std::floor(F::value(x.a)), x.setting, x.a); },
        Operation::ignores_rounding);
    table.add(
        F::named("ceil"), t, {t}, [](In x) { return F::result(std::ceil(F::value(x.a)), x.setting, x.a); },
        Operation::ignores_rounding);
    table.add(
        F::named("trunc"), t, {t}, [](In x) { return F::result(std::trunc(F::value(x.a)), x.setting, x.a); },
        Operation::ignores_rounding);
    table.add(
        F::named("rndne"), t, {t}, [](In x) { return F::result(std::nearbyint(F::value(x.a)), x.setting, x.a); },
        Operation::ignores_rounding);
    table.add(F::named("fract"), t, {t}, [](In x) { return fraction<F>(x); });
    table.add(F::named("frexp_mant"), t, {t}, [](In x) {
        int exponent = 0;
        return F::result(std::frexp(F::value(x.a), &exponent), x.setting, x.a);
    });
    table.add(F::named(t == f16 ? "frexp_exp_i16" : "frexp_exp_i32"), t == f16 ? b16 : b32, {t}, [](In x) {
        int exponent = 0;
        std::frexp(F::value(x.a), &exponent);
        return F::format.is_finite(x.a) ? exponent : 0;
    });

    define_extremes<F, NanRule::by_mode>(table, "min", "max", "");
    define_extremes<F, NanRule::numbers>(table, "min", "max", "_num");
    define_extremes<F, NanRule::nans>(table, "minimum", "maximum", "");
}

/// As in DirectX 9, zero times anything is +0.
uint32_t legacy_fma(Narrow x) {
    const bool has_zero = F32::is_zero(x.a) || F32::is_zero(x.b);
    const uint32_t a = has_zero ? 0 : x.a;
    const uint32_t b = has_zero ? 0 : x.b;
    return F32::result(std::fma(as_float(a), as_float(b), as_float(x.c)), x.setting, a, b, x.c);
}

uint32_t legacy_product(Narrow x) {
    return F32::is_zero(x.a) || F32::is_zero(x.b) ? 0 : F32::result(as_float(x.a) * as_float(x.b), x.setting, x.a, x.b);
}

void define_legacy(Operations& table) {
    table.add("mul_legacy_f32 mul_dx9_zero_f32", f32, {f32, f32}, [](Narrow x) { return legacy_product(x); });
    table.add(
        "fma_legacy_f32 fma_dx9_zero_f32", f32, {f32, f32, f32}, [](Narrow x) { return legacy_fma(x); },
        Operation::flushes_f32);
    table.derive("fmac_legacy_f32 fmac_dx9_zero_f32", "fma_legacy_f32", Operation::accumulates);
    table.add("mullit_f32", f32, {f32, f32, f32}, [](Narrow x) {
        constexpr float lowest = std::numeric_limits<float>::lowest();
        return as_float(x.b) > lowest && as_float(x.c) > 0 ? legacy_product(x) : as_bits(lowest);
    });
}

/// The face of a cube map that the direction (a, b, c) meets.
struct CubeFace {
    unsigned axis;
    uint32_t major;
    bool is_negative;

    explicit CubeFace(Narrow x) {
        const auto value = [&](uint32_t bits) {
            return as_float(x.setting.keeps_f32_sources ? bits : F32::masks.flushed(bits));
        };
        const auto size = [&](uint32_t bits) { return std::abs(value(bits)); };
        axis = size(x.c) >= size(x.a) && size(x.c) >= size(x.b) ? 2 : (size(x.b) >= size(x.a) ? 1 : 0);
        major = axis == 2 ? x.c : (axis == 1 ? x.b : x.a);
        is_negative = value(major) < 0;
    }
};

void define_cube_maps(Operations& table) {
    const auto coordinate = [](uint32_t bits, bool negates, Setting setting) {
        const uint32_t result = negates ? bits ^ F32::masks.sign : bits;
        return F32::is_nan(result) ? F32::passed(result, setting) : result;
    };
    table.add("cubeid_f32", f32, {f32, f32, f32}, [](Narrow x) {
        const CubeFace face(x);
        return as_bits(static_cast<float>(2 * face.axis + (face.is_negative ? 1 : 0)));
    });
    table.add(
        "cubesc_f32", f32, {f32, f32, f32},
        [=](Narrow x) {
            const CubeFace face(x);
            return coordinate(face.axis == 0 ? x.c : x.a, face.axis != 1 && face.is_negative == (face.axis == 2),
                              x.setting);
        },
        Operation::keeps_denormals);
    table.add(
        "cubetc_f32", f32, {f32, f32, f32},
        [=](Narrow x) {
            const CubeFace face(x);
            return coordinate(face.axis == 1 ? x.c : x.b, face.axis != 1 || face.is_negative, x.setting);
        },
        Operation::keeps_denormals);
    table.add("cubema_f32", f32, {f32, f32, f32}, [](Narrow x) {
        const uint32_t major = CubeFace(x).major;
        return F32::is_zero(major) ? 0 : F32::result(2 * as_float(major), x.setting, major);
    });
}

double half_at(uint64_t pair, unsigned index, FloatFormat format) {
    return to_double(format, bit_field(pair, 16 * index, 16));
}

double dot_product(Wide x, FloatFormat format) {
    return half_at(x.a, 0, format) * half_at(x.b, 0, format) + half_at(x.a, 1, format) * half_at(x.b, 1, format);
}

/// How the chip rounds inside a dot product is not published.
void define_mixed(Operations& table) {
    constexpr unsigned dot_traits = Operation::is_approximate | Operation::ignores_rounding;
    for (const auto& [name, format] : {std::pair("dot2_f32_f16", f16_format), {"dot2_f32_bf16", bf16_format}}) {
        table.add(
            name, f32, {f16x2, f16x2, f32},
            [format = format](Wide x) {
                return F32::rounded(static_cast<float>(dot_product(x, format) + to_double(f32_format, x.c)), x.setting);
            },
            dot_traits);
        table.derive(format == f16_format ? "dot2c_f32_f16 dot2acc_f32_f16" : "dot2acc_f32_bf16", name,
                     Operation::accumulates);
    }
    table.add(
        "dot2_f16_f16", f16, {f16x2, f16x2, f16},
        [](Wide x) { return F16::rounded(dot_product(x, f16_format) + F16::value(x.c), x.setting); }, dot_traits);
    table.add(
        "dot2_bf16_bf16", b16, {f16x2, f16x2, b16},
        [](Wide x) {
            return Narrowing<uint64_t>(bf16_format, Rounding::nearest_even)(
                as_bits(dot_product(x, bf16_format) + to_double(bf16_format, x.c)));
        },
        dot_traits);

    const std::pair<std::string, FloatFormat> bytes[] = {{"fp8", e4m3_format}, {"bf8", e5m2_format}};
    for (const auto& first : bytes) {
        for (const auto& second : bytes) {
            const auto compute = [a = first.second, b = second.second](Wide x) {
                double sum = to_double(f32_format, x.c);
                for (unsigned bit = 0; bit < 32; bit += 8) {
                    sum += to_double(a, bit_field(x.a, bit, 8)) * to_double(b, bit_field(x.b, bit, 8));
                }
                return F32::rounded(static_cast<float>(sum), x.setting);
            };
            table.add("dot4_f32_" + first.first + '_' + second.first, f32, {b32, b32, f32}, compute, dot_traits);
        }
    }

    table.derive("fma_mix_f32", "fma_f32");
    table.add("fma_mixlo_f16 fma_mixhi_f16", f16, {f32, f32, f32}, [](Wide x) {
        const auto [a, b, c] =
            std::array{static_cast<uint32_t>(x.a), static_cast<uint32_t>(x.b), static_cast<uint32_t>(x.c)};
        return converted<F16, F32>(F32::result(std::fma(as_float(a), as_float(b), as_float(c)), x.setting, a, b, c),
                                   x.setting);
    });
}

}  // namespace

void define_floats(Operations& table) {
    define_arithmetic<F16>(table);
    define_arithmetic<F32>(table);
    define_arithmetic<F64>(table);
    define_legacy(table);
    define_cube_maps(table);
    define_mixed(table);
}

}  // namespace assay::model::rdna
