// The special-function unit, inside the code that the compiler puts around it for operands that it cannot take.

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/semantics/float_steps.hpp"
#include "model/semantics/semantics.hpp"
#include "number/sfu.hpp"

namespace assay::model {
namespace {

using sfu::Function;

constexpr FloatMasks<uint32_t> single = host_masks<uint32_t>;
constexpr FloatMasks<uint64_t> twofold = host_masks<uint64_t>;

Word unit(Recipe& recipe, Function function, Word x) {
    const Word result = recipe.temporary();
    recipe.add([=](Batch& batch) {
        const size_t first = batch.first_lane();
        sfu::evaluate(function, {batch[x] + first, batch.lane_count()}, {batch[result] + first, batch.lane_count()});
    });
    return result;
}

Word multiply(Recipe& recipe, Word a, Word b, bool ftz = false) {
    return multiply_f32(recipe, Rounding::nearest_even, ftz, a, b);
}

/// `if_tiny` for a subnormal or zero, `if_huge` above 2^126, else 1.
Word scale_for(Recipe& recipe, Word x, float if_tiny, float if_huge = 1) {
    const auto choose = [tiny = as_bits(if_tiny), huge = as_bits(if_huge)](uint32_t a) {
        return single.is_tiny(a) ? tiny : (single.magnitude(a) > f32_format.power_of_two(126) ? huge : single.one);
    };
    return recipe.map(choose, x);
}

Word divide(Recipe& recipe) {
    const bool ftz = recipe.form().has("ftz");
    const Word divisor = recipe.read(2);
    const Word scale = scale_for(recipe, divisor, ftz ? 1 : 0x1p24F, recipe.form().has("full") ? 0.25F : 1);
    const Word reciprocal = unit(recipe, Function::reciprocal, multiply(recipe, divisor, scale, ftz));
    return multiply(recipe, multiply(recipe, recipe.read(1), scale, ftz), reciprocal, ftz);
}

Word keeping_subnormals(Recipe& recipe, Function function, Word x) {
    if (function == Function::power_of_two) {
        const Word is_low = recipe.map([](uint32_t a) { return as_float(a) < -126; }, x);
        const auto halve = [](uint32_t a, uint32_t low) {
            return low != 0 && a != (single.sign | single.infinity) ? a - single.min_normal : a;
        };
        const Word y = unit(recipe, function, recipe.map(halve, x, is_low));
        return multiply(recipe, y, recipe.select(is_low, y, recipe.constant(single.one)));
    }
    const Word scale = scale_for(recipe, x, 0x1p24F, function == Function::reciprocal ? 0.25F : 1);
    const Word y = unit(recipe, function, multiply(recipe, x, scale));
    switch (function) {
        case Function::reciprocal: return multiply(recipe, y, scale);
        case Function::root: return multiply(recipe, y, scale_for(recipe, x, 0x1p-12F));
        case Function::reciprocal_root: return multiply(recipe, y, scale_for(recipe, x, 0x1p12F));
        default: break;
    }
    const auto unscale = [](uint32_t a, uint32_t logarithm) {
        return single.canonical(as_bits(as_float(logarithm) - (single.is_tiny(a) ? 24.0F : 0.0F)));
    };
    return recipe.map(unscale, x, y);
}

Word on_f32(Recipe& recipe, Function function) {
    const Word x = recipe.read(1);
    if (function == Function::sine || function == Function::cosine) {
        constexpr uint32_t turns_per_radian = 0x3e22f983;
        return unit(recipe, function,
                    multiply_f32(recipe, Rounding::toward_zero, false, x, recipe.constant(turns_per_radian)));
    }
    return recipe.form().has("ftz") || function == Function::tanh ? unit(recipe, function, x)
                                                                  : keeping_subnormals(recipe, function, x);
}

/// The f32 result, truncated; what is too large for the format becomes infinite all the same.
Word on_halves(Recipe& recipe, Function function) {
    const FloatFormat format = float_format(recipe.form().type());
    const auto overflow = [limit = static_cast<uint32_t>(f32_format.power_of_two(format.bias() + 1))](uint32_t y) {
        return y >= limit && y < single.infinity ? single.infinity : y;
    };
    const auto each = [&](Word x) {
        return narrow(recipe, format, Rounding::toward_zero,
                      recipe.map(overflow, unit(recipe, function, widen(recipe, format, x))));
    };
    return recipe.by_element(recipe.form().type(), each, recipe.read(1));
}

/// The unit reads only the high word of an f64, and gives only that of the result.
Wide seed_f64(Recipe& recipe, Function function, Wide x) {
    static constexpr unsigned extra_bits = f64_format.fraction_bits - f32_format.fraction_bits;
    static constexpr uint64_t high_word = ~low_bits(32);
    const int root = function == Function::reciprocal_root ? 1 : 0;
    const auto exponent_of = [](uint64_t a) {
        return static_cast<int>(twofold.magnitude(a) >> f64_format.fraction_bits) - f64_format.bias();
    };
    const auto reduce = [=](uint64_t a) {
        return static_cast<uint32_t>(f32_format.power_of_two(exponent_of(a) & root) |
                                     (a & high_word & f64_format.fraction_mask()) >> extra_bits);
    };
    const auto assemble = [=](uint64_t whole, uint32_t y) {
        const uint64_t a = whole & high_word;
        const uint64_t sign = a & twofold.sign;
        if (twofold.is_tiny(a)) {
            return sign | twofold.infinity;
        }
        if (twofold.is_nan(a) || (root != 0 && sign != 0)) {
            return twofold.canonical_nan() & high_word;
        }
        const int64_t rebias = f64_format.bias() - f32_format.bias() - (exponent_of(a) >> root);
        const int64_t magnitude = (int64_t{y} << extra_bits) + rebias * static_cast<int64_t>(twofold.min_normal);
        const bool vanishes =
            twofold.magnitude(a) == twofold.infinity || magnitude < static_cast<int64_t>(twofold.min_normal);
        return sign | (vanishes ? 0 : magnitude & high_word);
    };
    return recipe.map(assemble, x, unit(recipe, function, recipe.map(reduce, x)));
}

/// Without .ftz, the compiler refines the seed with one cubic step.
Wide refined_reciprocal_root(Recipe& recipe) {
    const Wide x = recipe.read<uint64_t>(1);
    const Wide scaled =
        recipe.map([](uint64_t a) { return as_bits(as_float(a) * (twofold.is_tiny(a) ? 0x1p54 : 1)); }, x);
    const auto refine = [](uint64_t a, uint64_t a_scaled, uint64_t seed) {
        const double y = as_float(seed);
        const double error = std::fma(as_float(a_scaled), -(y * y), 1.0);
        const double refined = std::fma(std::fma(error, 0.375, 0.5), y * error, y) * (twofold.is_tiny(a) ? 0x1p27 : 1);
        return twofold.magnitude(a) == 0 || a == twofold.infinity ? seed : with_f64_nan(refined, a);
    };
    return recipe.map(refine, x, scaled, seed_f64(recipe, Function::reciprocal_root, scaled));
}

Function function_of(std::string_view opcode) {
    static constexpr std::pair<std::string_view, Function> functions[] = {
        {"rcp", Function::reciprocal}, {"rsqrt", Function::reciprocal_root},
        {"sqrt", Function::root},      {"ex2", Function::power_of_two},
        {"lg2", Function::logarithm},  {"sin", Function::sine},
        {"cos", Function::cosine},     {"tanh", Function::tanh},
    };
    return std::ranges::find(functions, opcode, [](const auto& entry) { return entry.first; })->second;
}

}  // namespace

void define_special_function(Recipe& recipe) {
    const ptx::Form& form = recipe.form();
    if (form.opcode == "div") {
        return recipe.write(0, divide(recipe));
    }
    const Function function = function_of(form.opcode);
    if (form.type() == ValueType::f64) {
        recipe.write(0, form.has("ftz") ? seed_f64(recipe, function, recipe.read<uint64_t>(1))
                                        : refined_reciprocal_root(recipe));
    } else {
        recipe.write(0, form.type() == ValueType::f32 ? on_f32(recipe, function) : on_halves(recipe, function));
    }
}

}  // namespace assay::model
