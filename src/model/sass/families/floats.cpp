#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include <optional>
#include "model/sass/families/families.hpp"
#include "model/sass/families/tests.hpp"
#include "number/operations/approximations.hpp"
#include "number/operations/float_variants.hpp"
#include "number/operations/short_forms.hpp"

namespace assay::model::sm90 {
namespace {

/// Whether it negates a source, and does nothing else to any.
bool only_negates(const Builder& builder) {
    const std::vector<Operand>& operands = builder.instruction.operands;
    return !builder.float_mode().flushes && std::ranges::any_of(operands, &Operand::is_negated) &&
           std::ranges::none_of(operands, &Operand::is_absolute);
}

uint32_t flip_of(const Builder& builder, size_t number) {
    return builder.operand(number).is_negated ? op::f32_masks.sign : 0;
}

void write_clamped(Builder& builder, WordTerm result) {
    builder.write(0, op::apply_clamp(builder.float_mode().clamp, f32_format, result));
}

void define_f32_sum(Builder& builder) {
    if (only_negates(builder)) {
        return write_clamped(
            builder, op::sum_with_signs(builder.float_mode().rounding, {flip_of(builder, 1), flip_of(builder, 2)},
                                        builder.raw(1), builder.raw(2)));
    }
    builder.write(
        0, op::float_sum(f32_format, builder.float_mode(), op::Sum::add, builder.read_f32(1), builder.read_f32(2)));
}

std::pair<WordTerm, WordTerm> f32_factors(Builder& builder) {
    const WordTerm a = builder.read_f32(1);
    const WordTerm b = builder.read_f32(2);
    return builder.has("FMZ") ? std::pair(op::zero_if_either_is(a, b), op::zero_if_either_is(b, a)) : std::pair(a, b);
}

void define_f32_product(Builder& builder) {
    const int exponent = builder.choose<int>({{"D8", -3}, {"D4", -2}, {"D2", -1}, {"M2", 1}, {"M4", 2}, {"M8", 3}}, 0);
    const auto [a, b] = f32_factors(builder);
    builder.write(0, exponent == 0 ? op::multiply(f32_format, builder.float_mode(), a, b)
                                   : op::scaled_product(builder.float_mode(), exponent, a, b));
}

void define_f32_fused(Builder& builder) {
    if (only_negates(builder)) {
        const std::array flips = {flip_of(builder, 1) ^ flip_of(builder, 2), flip_of(builder, 3)};
        return write_clamped(builder, op::fma_with_signs(builder.float_mode().rounding, flips, builder.raw(1),
                                                         builder.raw(2), builder.raw(3)));
    }
    const auto [a, b] = f32_factors(builder);
    builder.write(0, op::fma(f32_format, builder.float_mode(), a, b, builder.read_f32(3)));
}

void define_f32_extreme(Builder& builder) {
    const auto extreme = [&](op::Extreme which) {
        const WordTerm result = op::extreme(f32_format, {which, builder.has("FTZ"), builder.has("NAN")},
                                            builder.read_f32(1), builder.read_f32(2));
        return builder.has("XORSIGN") ? op::with_sign_of_product(f32_format, result, builder.raw(1), builder.raw(2))
                                      : result;
    };
    builder.write(0, chosen_extreme(builder, extreme));
}

WordTerm f32_test(Builder& builder, size_t first) {
    const auto change_of = [&](size_t number) {
        return op::SignModifiers{builder.operand(number).is_absolute, builder.operand(number).is_negated};
    };
    const std::optional<WordTerm> holds =
        builder.has("FTZ") ? std::nullopt
                           : op::compare_f32_at_once(relations_of(builder), change_of(first), builder.raw(first),
                                                     change_of(first + 1), builder.raw(first + 1));
    return holds ? *holds
                 : op::compare(f32_format, builder.float_mode(), relations_of(builder), builder.read_f32(first),
                               builder.read_f32(first + 1));
}

void define_f32_set(Builder& builder) {
    builder.write(0, op::bits_if(f32_format.one(), combined(builder, f32_test(builder, 1), 3)));
}

void define_f32_test(Builder& builder) {
    write_outcomes(builder, f32_test(builder, 2));
}

void define_division_check(Builder& builder) {
    builder.write(0, op::needs_careful_division(builder.raw(1), builder.raw(2)));
}

void define_special_function(Builder& builder) {
    using sfu::Function;
    const auto function = builder.choose<Function>({{"COS", Function::cosine},
                                                    {"SIN", Function::sine},
                                                    {"EX2", Function::power_of_two},
                                                    {"LG2", Function::logarithm},
                                                    {"RSQ", Function::reciprocal_root},
                                                    {"RSQ64H", Function::reciprocal_root},
                                                    {"SQRT", Function::root},
                                                    {"TANH", Function::tanh}},
                                                   Function::reciprocal);
    const Operand& source = builder.operand(1);
    if (builder.has("F16") || builder.has("BF16")) {
        const FloatFormat format = builder.has("F16") ? f16_format : bf16_format;
        const WordTerm half = op::extract(builder.raw(1), source.has("H1") ? 16 : 0, 16);
        builder.write(0, op::approximate_half(function, format,
                                              op::with_sign_bit(format, source.is_absolute, source.is_negated, half)));
    } else if (builder.has("RCP64H") || builder.has("RSQ64H")) {
        builder.write(0, op::high_word(op::seed_f64(function, op::join(builder.constant(0), builder.read_f32(1)))));
    } else {
        builder.write(0, op::bare_unit(function, builder.read_f32(1)));
    }
}

WideTerm read_f64(Builder& builder, size_t number) {
    return op::with_sign_of_number(f64_format, builder.operand(number).is_absolute, builder.operand(number).is_negated,
                                   builder.raw_long(number));
}

void define_f64_sum(Builder& builder) {
    builder.write(
        0, op::float_sum(f64_format, builder.float_mode(), op::Sum::add, read_f64(builder, 1), read_f64(builder, 2)));
}

void define_f64_product(Builder& builder) {
    builder.write(0, op::multiply(f64_format, builder.float_mode(), read_f64(builder, 1), read_f64(builder, 2)));
}

void define_f64_fused(Builder& builder) {
    builder.write(
        0, op::fma(f64_format, builder.float_mode(), read_f64(builder, 1), read_f64(builder, 2), read_f64(builder, 3)));
}

/// With .MIN or .MAX, the first predicate says whether that is a, and the second whether both are NaN.
void define_f64_test(Builder& builder) {
    const WideTerm a = read_f64(builder, 2);
    const WideTerm b = read_f64(builder, 3);
    if (!builder.has("MIN") && !builder.has("MAX")) {
        return write_outcomes(builder, op::compare(f64_format, {}, relations_of(builder), a, b));
    }
    builder.write(
        0, combined(builder, op::is_extreme(builder.has("MIN") ? op::Extreme::least : op::Extreme::greatest, a, b), 4));
    builder.write(1, op::combine(op::Logic::both, op::is_in_class(op::FloatClass::nan, a),
                                 op::is_in_class(op::FloatClass::nan, b)));
}

}  // namespace

Definitions float_instructions() {
    static constexpr Definition all[] = {
        {"FADD", define_f32_sum},        {"FMUL", define_f32_product},      {"FFMA", define_f32_fused},
        {"FMNMX", define_f32_extreme},   {"FSET", define_f32_set},          {"FSETP", define_f32_test},
        {"FCHK", define_division_check}, {"MUFU", define_special_function}, {"DADD", define_f64_sum},
        {"DMUL", define_f64_product},    {"DFMA", define_f64_fused},        {"DSETP", define_f64_test}};
    return all;
}

}  // namespace assay::model::sm90
