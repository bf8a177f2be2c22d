#include <algorithm>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "model/sass/families/families.hpp"
#include "number/operations/conversions.hpp"
#include "number/operations/float_variants.hpp"
#include "number/operations/short_forms.hpp"
#include "support/text.hpp"

namespace assay::model::sm90 {
namespace {

/// The float formats among the modifiers, in their order: the result's comes first.
std::vector<FloatFormat> formats_named(const Builder& builder) {
    static const std::map<std::string_view, FloatFormat> known = {
        {"F16", f16_format},   {"BF16", bf16_format}, {"F32", f32_format},  {"F64", f64_format},
        {"TF32", tf32_format}, {"E4M3", e4m3_format}, {"E5M2", e5m2_format}};
    std::vector<FloatFormat> formats;
    for (const std::string_view name : builder.instruction.modifiers) {
        if (known.contains(name)) {
            formats.push_back(known.at(name));
        }
    }
    return formats;
}

FloatFormat lone_format(const Builder& builder) {
    const std::vector<FloatFormat> formats = formats_named(builder);
    return formats.empty() ? f32_format : formats.front();
}

/// The first modifier such as U16; with none, S32.
op::IntegerFormat integer_named(const Builder& builder) {
    for (const std::string_view name : builder.instruction.modifiers) {
        if (const std::optional<uint64_t> bits = whole_number(name.substr(1));
            bits && (name[0] == 'U' || name[0] == 'S')) {
            return {static_cast<unsigned>(*bits), name[0] == 'S'};
        }
    }
    return {32, true};
}

/// Operand 1, which is no wider than an f32.
WordTerm source_as_f32(Builder& builder, FloatFormat from) {
    const Operand& source = builder.operand(1);
    const WordTerm bits =
        from == f32_format ? builder.raw(1) : op::extract(builder.raw(1), source.has("H1") ? 16 : 0, 16);
    return op::widen(from, op::flush_if(builder.has("FTZ"), from,
                                        op::with_sign_of_number(from, source.is_absolute, source.is_negated, bits)));
}

WideTerm source_as_f64(Builder& builder) {
    return op::flush_if(builder.has("FTZ"), f64_format,
                        op::with_sign_of_number(f64_format, builder.operand(1).is_absolute,
                                                builder.operand(1).is_negated, builder.raw_long(1)));
}

void define_between_floats(Builder& builder) {
    const FloatFormat to = formats_named(builder).front();
    const FloatFormat from = formats_named(builder).back();
    const op::FloatMode mode = builder.float_mode();
    if (from == f64_format) {
        return builder.write(0, op::from_f64(to, mode, source_as_f64(builder)));
    }
    const WordTerm x = source_as_f32(builder, from);
    if (to == f64_format) {
        return builder.write(0, op::f32_to_f64(x));
    }
    builder.write(0, to == f32_format ? op::with_canonical_nan(x)
                                      : op::flush_if(mode.flushes, to, op::narrow(to, mode.rounding, x)));
}

void define_to_integer(Builder& builder) {
    const op::IntegerFormat to = integer_named(builder);
    const Rounding rounding = builder.float_mode().rounding;
    if (lone_format(builder) == f64_format) {
        const WideTerm result = op::float_to_integer<uint64_t>(to, rounding, source_as_f64(builder));
        return to.bits == 64 ? builder.write(0, result) : builder.write(0, op::resize<uint32_t>(result));
    }
    const WordTerm x = source_as_f32(builder, lone_format(builder));
    if (to.bits == 32 && to.is_signed && rounding == Rounding::toward_zero) {
        return builder.write(0, op::truncate_to_s32(x));
    }
    return to.bits == 64 ? builder.write(0, op::float_to_integer<uint64_t>(to, rounding, x))
                         : builder.write(0, op::float_to_integer<uint32_t>(to, rounding, x));
}

void define_from_integer(Builder& builder) {
    const op::IntegerFormat from = integer_named(builder);
    const FloatFormat to = lone_format(builder);
    const Operand& source = builder.operand(1);
    if (from.bits == 64) {
        const WideTerm result =
            op::long_integer_to_float(from.is_signed, to, builder.float_mode(), builder.raw_long(1));
        return to == f64_format ? builder.write(0, result) : builder.write(0, op::resize<uint32_t>(result));
    }
    const unsigned first =
        source.has("B1") ? 8 : (source.has("B2") || source.has("H1") ? 16 : (source.has("B3") ? 24 : 0));
    const WordTerm x = from.bits == 32 ? builder.raw(1) : op::extract(builder.raw(1), first, from.bits, from.is_signed);
    return to == f64_format ? builder.write(0, op::integer_to_f64(from.is_signed, {}, x))
                            : builder.write(0, op::integer_to_float(from.is_signed, to, builder.float_mode(), x));
}

void define_rounding(Builder& builder) {
    const FloatFormat format = lone_format(builder);
    const Rounding rounding = builder.float_mode().rounding;
    if (format == f64_format) {
        return builder.write(0, op::round_to_whole(rounding, source_as_f64(builder)));
    }
    const WordTerm whole = op::round_to_whole(rounding, source_as_f32(builder, format));
    builder.write(0, format == f32_format ? whole : op::narrow(format, rounding, whole));
}

void define_saturation(Builder& builder) {
    builder.write(0, op::saturate(true, integer_named(builder), builder.raw(1)));
}

/// Operand 2 goes lowest, then operand 1, and operand 3 fills what is left.
void define_packed_integers(Builder& builder) {
    const op::IntegerFormat to = integer_named(builder);
    const auto converted = [&](size_t number) {
        return builder.has("F32")
                   ? op::float_to_integer<uint32_t>(to, builder.float_mode().rounding, builder.raw(number))
                   : op::saturate(true, to, builder.raw(number));
    };
    const WordTerm rest = builder.operand(3).has("H1") ? op::extract(builder.raw(3), 16, 16) : builder.raw(3);
    builder.write(0, op::pack<WordTerm>({converted(2), converted(1), rest}, to.bits));
}

void define_packed_floats(Builder& builder) {
    const FloatFormat to = formats_named(builder).front();
    const FloatFormat from = formats_named(builder).back();
    const op::FloatMode mode = builder.float_mode();
    const auto narrowed = [&](WordTerm x) {
        return op::apply_clamp(mode.clamp, to, op::narrow(to, mode.rounding, x, builder.has("SATFINITE")));
    };
    if (to == tf32_format) {
        return builder.write(0, op::shift_left(narrowed(builder.raw(1)), builder.constant(tf32_padding_bits)));
    }
    const bool merges = std::ranges::any_of(builder.instruction.modifiers,
                                            [](std::string_view name) { return name.ends_with("MERGE_C"); });
    std::vector<WordTerm> elements;
    for (size_t number = builder.last() - (merges ? 1 : 0); number > 0; --number) {
        const unsigned first = builder.operand(number).has("H1") ? 16 : 0;
        for (unsigned element = 0; element < (from == f32_format ? 1 : 2); ++element) {
            const WordTerm bits = from == f32_format
                                      ? builder.raw(number)
                                      : op::extract(builder.raw(number), first + element * from.bits(), from.bits());
            elements.push_back(narrowed(op::widen(from, bits)));
        }
    }
    if (merges) {
        elements.push_back(builder.raw(builder.last()));
    }
    builder.write(0, op::pack(elements, to.bits()));
}

}  // namespace

Definitions conversion_instructions() {
    static constexpr Definition all[] = {
        {"F2F", define_between_floats},   {"F2I", define_to_integer},       {"I2F", define_from_integer},
        {"I2FP", define_from_integer},    {"FRND", define_rounding},        {"I2I", define_saturation},
        {"I2IP", define_packed_integers}, {"F2IP", define_packed_integers}, {"F2FP", define_packed_floats}};
    return all;
}

}  // namespace assay::model::sm90
