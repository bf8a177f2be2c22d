// IEEE arithmetic comes from the host's unit, in the instruction's rounding mode. NaNs and flushing are the chip's.

#include <cmath>
#include <utility>

#include "model/semantics/float_steps.hpp"
#include "model/semantics/semantics.hpp"

namespace assay::model {
namespace {

constexpr FloatMasks<uint32_t> single = host_masks<uint32_t>;

/// Keeps a NaN's sign, as the chip's subtraction does.
template <typename Bits>
Lanes<Bits> negate_numbers(Recipe& recipe, Lanes<Bits> x) {
    return recipe.map([](Bits a) { return host_masks<Bits>.is_nan(a) ? a : a ^ host_masks<Bits>.sign; }, x);
}

/// An f32 operation whose result is flushed if `doubled`, which gives twice the result, shows it to be tiny.
template <typename Plain, typename Doubled, typename... Words>
Word flushing_f32(Recipe& recipe, Plain plain, Doubled doubled, Words... sources) {
    const Rounding rounding = rounding_of(recipe.form());
    if (!recipe.form().has("ftz")) {
        return recipe.map_rounded(
            rounding, [plain](auto... x) { return single.canonical(as_bits(plain(as_float(x)...))); }, sources...);
    }
    const auto flushing = [plain, doubled](auto... x) {
        const uint32_t result = as_bits(plain(as_float(single.flushed(x))...));
        const uint32_t twice = as_bits(doubled(as_float(single.flushed(x))...));
        const uint32_t smallest_kept = single.min_normal + (single.magnitude(twice) < 2 * single.min_normal ? 1 : 0);
        return single.magnitude(result) < smallest_kept ? result & single.sign : single.canonical(result);
    };
    return recipe.map_rounded(rounding, flushing, sources...);
}

Word arithmetic_f32(Recipe& recipe) {
    const std::string& opcode = recipe.form().opcode;
    const Word a = recipe.read(1);
    const auto exact_when_tiny = [](auto...) { return 1.0F; };
    if (opcode == "add" || opcode == "sub") {
        const Word b = opcode == "add" ? recipe.read(2) : negate_numbers(recipe, recipe.read(2));
        return flushing_f32(recipe, std::plus<float>(), exact_when_tiny, a, b);
    }
    if (opcode == "mul") {
        return multiply_f32(recipe, rounding_of(recipe.form()), recipe.form().has("ftz"), a, recipe.read(2));
    }
    if (opcode == "sqrt") {
        return flushing_f32(
            recipe, [](float x) { return std::sqrt(x); }, exact_when_tiny, a);
    }
    if (opcode == "div" || opcode == "rcp") {
        const Word dividend = opcode == "div" ? a : recipe.constant(single.one);
        const Word divisor = opcode == "div" ? recipe.read(2) : a;
        return flushing_f32(
            recipe, std::divides<float>(), [](float x, float y) { return (x + x) / y; }, dividend, divisor);
    }
    return flushing_f32(
        recipe, [](float x, float y, float z) { return std::fma(x, y, z); },
        [](float x, float y, float z) { return std::fma(x + x, y, z + z); }, a, recipe.read(2), recipe.read(3));
}

Wide arithmetic_f64(Recipe& recipe) {
    using U = uint64_t;
    const std::string& opcode = recipe.form().opcode;
    const Rounding rounding = rounding_of(recipe.form());
    const Wide a = recipe.read<U>(1);
    if (opcode == "sqrt") {
        return recipe.map_rounded(
            rounding, [](U x) { return with_f64_nan(std::sqrt(as_float(x)), x); }, a);
    }
    if (opcode == "rcp") {
        return recipe.map_rounded(
            rounding, [](U x) { return with_f64_nan(1 / as_float(x), x); }, a);
    }
    const Wide b = recipe.read<U>(2);
    if (opcode == "add" || opcode == "sub") {
        const auto add = [](U x, U y) { return with_f64_nan(as_float(x) + as_float(y), y, x); };
        return recipe.map_rounded(rounding, add, a, opcode == "add" ? b : negate_numbers(recipe, b));
    }
    if (opcode == "mul") {
        return recipe.map_rounded(
            rounding, [](U x, U y) { return with_f64_nan(as_float(x) * as_float(y), y, x); }, a, b);
    }
    if (opcode == "div") {
        return recipe.map_rounded(
            rounding, [](U x, U y) { return with_f64_nan(as_float(x) / as_float(y), x, y); }, a, b);
    }
    const auto fused = [](U x, U y, U z) {
        return with_f64_nan(std::fma(as_float(x), as_float(y), as_float(z)), y, z, x);
    };
    return recipe.map_rounded(rounding, fused, a, b, recipe.read<U>(3));
}

/// a x b + c for f32 operands that came from 16 bits, rounded to odd, so that a second rounding does no harm.
uint64_t fused_to_odd(uint32_t a, uint32_t b, uint32_t c) {
    const double product = static_cast<double>(as_float(a)) * as_float(b);
    const double addend = as_float(c);
    const double sum = product + addend;
    const double addend_part = sum - product;
    const double error = (product - (sum - addend_part)) + (addend - addend_part);
    const uint64_t toward_zero = as_bits(sum) - ((as_bits(sum) ^ as_bits(error)) >> 63);
    return std::abs(error) > 0 ? toward_zero | 1 : as_bits(sum);
}

template <typename Bits>
Word round_half(Recipe& recipe, FloatFormat format, Lanes<Bits> exact) {
    if (recipe.form().has("ftz")) {
        // Below this, the result would still be tiny after rounding to full precision.
        constexpr FloatFormat wide = host_format<Bits>;
        const Bits threshold =
            wide.power_of_two(format.min_exponent()) - (Bits{1} << (wide.fraction_bits - format.fraction_bits - 1));
        exact = recipe.map(
            [threshold](Bits x) { return host_masks<Bits>.magnitude(x) < threshold ? x & host_masks<Bits>.sign : x; },
            exact);
    }
    return clamp_result(recipe, format, narrow(recipe, format, Rounding::nearest_even, exact));
}

/// f32 has more than twice the precision, so rounding a sum or product twice gives the same as once.
Word arithmetic_half(Recipe& recipe) {
    const ptx::Form& form = recipe.form();
    const FloatFormat format = float_format(form.type());
    const auto load = [&](Word x) { return widen(recipe, format, flush_if_ftz(recipe, format, x)); };
    const auto binary = [&](Word a, Word b) {
        if (form.opcode == "mul") {
            return round_half(recipe, format, multiply_f32(recipe, Rounding::nearest_even, false, load(a), load(b)));
        }
        const auto add = [flipped = form.opcode == "sub" ? single.sign : 0](uint32_t x, uint32_t y) {
            return as_bits(as_float(x) + as_float(y ^ flipped));
        };
        return round_half(recipe, format, recipe.map(add, load(a), load(b)));
    };
    const auto fused = [&](Word a, Word b, Word c) {
        const auto exact = [](uint32_t x, uint32_t y, uint32_t z) { return fused_to_odd(x, y, z); };
        const Word result = round_half(recipe, format, recipe.map(exact, load(a), load(b), load(c)));
        if (!form.has("oob")) {
            return result;
        }
        // The NaN that a tensor copy fills in for elements that are out of bounds.
        const auto zero_if_marked = [](uint32_t x, uint32_t y, uint32_t sum) {
            constexpr uint32_t marker = 0x7ff7;
            constexpr FloatMasks<uint32_t> half(f16_format);
            return half.magnitude(x) == marker || half.magnitude(y) == marker ? 0 : sum;
        };
        return recipe.map(zero_if_marked, a, b, result);
    };
    if (form.opcode == "fma") {
        return recipe.by_element(form.type(), fused, recipe.read(1), recipe.read(2), recipe.read(3));
    }
    return recipe.by_element(form.type(), binary, recipe.read(1), recipe.read(2));
}

/// These go through the arithmetic unit, so they treat a NaN as it does.
template <typename Bits>
Lanes<Bits> change_sign(Recipe& recipe, FloatFormat format, Lanes<Bits> x) {
    const FloatMasks<Bits> masks(format);
    const Bits kept = recipe.form().opcode == "abs" ? masks.sign - 1 : ~Bits{0};
    const Bits flipped = recipe.form().opcode == "neg" ? masks.sign : 0;
    const auto change = [=](Bits a) {
        const Bits nan = sizeof(Bits) == sizeof(double) ? a | masks.quiet_bit : masks.canonical_nan();
        return masks.is_nan(a) ? nan : (a & kept) ^ flipped;
    };
    return recipe.map(change, flush_if_ftz(recipe, format, x));
}

template <typename Bits>
Lanes<Bits> min_or_max(Recipe& recipe, FloatFormat format, Lanes<Bits> a, Lanes<Bits> b) {
    const FloatMasks<Bits> masks(format);
    const Bits reversed = recipe.form().opcode == "max" ? ~Bits{0} : 0;
    const Bits nans_allowed = recipe.form().has("NaN") ? 0 : 1;
    const Bits xored_sign = recipe.form().has("xorsign") ? masks.sign : 0;
    const auto choose = [=](Bits left, Bits right) {
        const Bits x = left & ~xored_sign;
        const Bits y = right & ~xored_sign;
        // Unlike `order`, this puts -0 below +0, and a NaN after everything.
        const auto key = [&](Bits value) {
            const Bits rank =
                ((value & masks.sign) != 0 ? masks.sign - 1 - masks.magnitude(value) : value | masks.sign) ^ reversed;
            return masks.is_nan(value) ? ~Bits{0} : rank;
        };
        const Bits nans = (masks.is_nan(x) ? 1 : 0) + (masks.is_nan(y) ? 1 : 0);
        const Bits nan = sizeof(Bits) == sizeof(double) ? y | masks.quiet_bit : masks.canonical_nan();
        return nans > nans_allowed ? nan : (key(x) < key(y) ? x : y) | ((left ^ right) & xored_sign);
    };
    return recipe.map(choose, flush_if_ftz(recipe, format, a), flush_if_ftz(recipe, format, b));
}

template <typename Bits>
Word test_class(Recipe& recipe) {
    constexpr FloatMasks<Bits> masks = host_masks<Bits>;
    const ptx::Form& form = recipe.form();
    std::pair<Bits, Bits> magnitudes{0, masks.infinity - 1};
    if (form.has("infinite")) {
        magnitudes = {masks.infinity, masks.infinity};
    } else if (form.has("number")) {
        magnitudes = {0, masks.infinity};
    } else if (form.has("notanumber")) {
        magnitudes = {masks.infinity + 1, masks.sign};
    } else if (form.has("subnormal") || form.has("normal")) {
        magnitudes = {1, masks.min_normal - 1};
    }
    // Zero counts as normal, so that is whatever is finite and not subnormal.
    const auto test = [magnitudes, is_normal = form.has("normal")](Bits x) {
        const Bits magnitude = host_masks<Bits>.magnitude(x);
        const bool is_inside = magnitude >= magnitudes.first && magnitude <= magnitudes.second;
        return is_normal ? !is_inside && magnitude < host_masks<Bits>.infinity : is_inside;
    };
    return recipe.map(test, recipe.read<Bits>(1));
}

/// Calls `each` on the elements of operands 1 and up.
template <typename Bits, typename Each, typename... Indices>
Lanes<Bits> on_elements(Recipe& recipe, const Each& each, Indices... indices) {
    if constexpr (sizeof(Bits) == sizeof(double)) {
        return each(recipe.read<Bits>(indices)...);
    } else {
        return recipe.by_element(recipe.form().type(), each, recipe.read(indices)...);
    }
}

template <typename Bits>
void define_for(Recipe& recipe) {
    const std::string& opcode = recipe.form().opcode;
    const FloatFormat format = float_format(recipe.form().type());
    if (opcode == "testp") {
        recipe.write(0, test_class<Bits>(recipe));
    } else if (opcode == "copysign") {
        const auto copy = [](Bits from, Bits to) {
            return (from & host_masks<Bits>.sign) | host_masks<Bits>.magnitude(to);
        };
        recipe.write(0, recipe.map(copy, recipe.read<Bits>(1), recipe.read<Bits>(2)));
    } else if (opcode == "abs" || opcode == "neg") {
        recipe.write(0, on_elements<Bits>(
                            recipe, [&](Lanes<Bits> a) { return change_sign(recipe, format, a); }, size_t{1}));
    } else if (opcode == "min" || opcode == "max") {
        const auto each = [&](Lanes<Bits> a, Lanes<Bits> b) { return min_or_max(recipe, format, a, b); };
        recipe.write(0, on_elements<Bits>(recipe, each, size_t{1}, size_t{2}));
    } else if (format == f64_format) {
        recipe.write(0, arithmetic_f64(recipe));
    } else {
        recipe.write(
            0, format == f32_format ? clamp_result(recipe, format, arithmetic_f32(recipe)) : arithmetic_half(recipe));
    }
}

}  // namespace

void define_floating(Recipe& recipe) {
    with_lane_type(recipe.form().type(), [&]<typename Bits>(Bits) { define_for<Bits>(recipe); });
}

}  // namespace assay::model
