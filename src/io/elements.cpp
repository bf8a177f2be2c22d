#include "io/elements.hpp"

#include <cmath>
#include <cstring>

#include "number/lane_float.hpp"
#include "support/fail.hpp"
#include "support/simd.hpp"

namespace assay {
namespace {

constexpr double largest_of_both_fp8 = 448;

/// The payload keeps its place at the top of the fraction, as in IEEE 754's conversions, but is not made quiet.
uint64_t convert_nan(uint64_t bits, FloatFormat from, FloatFormat to) {
    const uint64_t at_top = from.has_infinity ? bits << (64 - from.fraction_bits) : 0;
    const uint64_t payload = at_top >> (64 - to.fraction_bits);
    return (from.is_negative(bits) ? to.sign_bit() : 0) | to.infinity() | (payload == 0 ? to.quiet_bit() : payload);
}

uint64_t convert_value(uint64_t bits, NpyType from, ValueType to) {
    if (from.kind != 'f') {
        const bool is_signed = from.kind == 'i';
        return parse_value(is_signed ? std::to_string(sign_extend(bits, from.bytes * 8)) : std::to_string(bits), to);
    }
    const FloatFormat format =
        float_format(from.format ? *from.format : *find_type(ValueKind::floating, from.bytes * 8));
    const TypeInfo& type = info(to);
    const auto as_float = type.kind == ValueKind::untyped ? find_type(ValueKind::floating, type.bits) : to;
    if (format.is_nan(bits) && as_float && info(*as_float).kind == ValueKind::floating) {
        return to == ValueType::tf32 ? convert_nan(bits, format, tf32_format) << tf32_padding_bits
                                     : convert_nan(bits, format, float_format(*as_float));
    }
    if (!format.is_finite(bits)) {
        return parse_value(
            fmt::format("{}{}", format.is_negative(bits) ? "-" : "", format.is_nan(bits) ? "nan" : "inf"), to);
    }
    const bool fits_fp8 =
        (to == ValueType::e4m3 || to == ValueType::e5m2) && std::abs(to_double(format, bits)) <= largest_of_both_fp8;
    if (to == ValueType::f32 || to == ValueType::f64 || to == ValueType::f16 || to == ValueType::bf16 || fits_fp8) {
        const uint64_t rounded = round_to_format(float_format(to), unpack(format, bits), Rounding::nearest_even);
        if (float_format(to).is_finite(rounded)) {
            return rounded;
        }
    }
    return parse_value(fmt::format("{:a}", to_double(format, bits)), to);
}

template <typename Word>
void gather(Word* to, const std::byte* from, size_t stride, size_t count) {
    const auto copy = [&](auto step) {
        vectorised(
            [step](Word* out, const std::byte* in, size_t rows) {
                ASSAY_INDEPENDENT_LANES
                for (size_t row = 0; row < rows; ++row) {
                    out[row] = load<Word>(in + row * step);
                }
            },
            to, from, count);
    };
    // With a constant stride the compiler uses shuffles.
    switch (stride % sizeof(Word) == 0 ? stride / sizeof(Word) : 0) {
        case 1: return copy(std::integral_constant<size_t, sizeof(Word)>());
        case 2: return copy(std::integral_constant<size_t, 2 * sizeof(Word)>());
        case 3: return copy(std::integral_constant<size_t, 3 * sizeof(Word)>());
        default: return copy(stride);
    }
}

/// The quick way for the host's floats. Returns how many it has rounded, which is up to the first that is too large or
/// is a NaN.
template <typename Bits>
size_t round_ordinary(const Elements& elements, ValueType to, std::span<std::byte> words) {
    const FloatFormat format = float_format(to);
    const double largest = info(to).bits == 8 ? largest_of_both_fp8 : to_double(format, format.max_finite());
    const Narrowing<Bits> narrow(format, Rounding::nearest_even);
    return with_word_type(info(to).bytes(), [&]<typename Word>(Word) {
        size_t index = 0;
        for (; index < elements.count; ++index) {
            const auto bits = load<Bits>(elements.first + index * elements.stride);
            if (!std::islessequal(std::abs(as_float(bits)), largest)) {
                break;
            }
            store(&words[index * sizeof(Word)], static_cast<Word>(narrow(bits)));
        }
        return index;
    });
}

/// Likewise, up to the first that is not normal or zero.
size_t widen_ordinary(const Elements& elements, std::span<std::byte> words) {
    size_t index = 0;
    for (; index < elements.count; ++index) {
        const auto bits = load<uint32_t>(elements.first + index * elements.stride);
        if (!std::isnormal(as_float(bits)) && f32_format.magnitude(bits) != 0) {
            break;
        }
        store(&words[index * sizeof(double)], double{as_float(bits)});
    }
    return index;
}

size_t convert_ordinary_floats(const Elements& elements, ValueType to, std::span<std::byte> words) {
    using enum ValueType;
    if (elements.type == NpyType::of(f32) && to == f64) {
        return widen_ordinary(elements, words);
    }
    const bool is_short_float = to == f16 || to == bf16 || to == e4m3 || to == e5m2;
    if (elements.type == NpyType::of(f64) && (is_short_float || to == f32)) {
        return round_ordinary<uint64_t>(elements, to, words);
    }
    return elements.type == NpyType::of(f32) && is_short_float ? round_ordinary<uint32_t>(elements, to, words) : 0;
}

}  // namespace

bool holds_bits(NpyType from, ValueType to) {
    const TypeInfo& type = info(to);
    if (from.bytes != type.bytes() || to == ValueType::pred) {
        return false;
    }
    if (from.format) {
        return from.format == to || type.kind == ValueKind::untyped;
    }
    return from.kind == 'u' || from.kind == 'V' || type.kind == ValueKind::untyped || from.kind == NpyType::of(to).kind;
}

void check_elements(NpyType from, const Column& to) {
    const TypeInfo& type = info(to.type);
    const bool may_be_bits = from.kind == 'V' || (from.kind == 'u' && type.kind == ValueKind::floating);
    const bool is_unknown_float = from.kind == 'f' && from.bytes == 1 && !from.format;
    if ((may_be_bits || type.elements > 1 || is_unknown_float) && !holds_bits(from, to.type)) {
        bad_input("{} could be bits or values for {}, which is {}; give it as {}", from.text(), to.name, type.name,
                  NpyType::of(to.type).text());
    }
}

void convert_elements(const Elements& elements, ValueType to, std::span<std::byte> words,
                      const std::function<std::string(size_t index)>& place_of) {
    const NpyType from = elements.type;
    const size_t width = info(to).bytes();
    const bool is_bits = holds_bits(from, to);
    if (is_bits && !from.big_endian) {
        with_word_type(width, [&]<typename Word>(Word) {
            gather(reinterpret_cast<Word*>(words.data()), elements.first, elements.stride, elements.count);
        });
        return;
    }
    for (size_t index = convert_ordinary_floats(elements, to, words); index < elements.count; ++index) {
        uint64_t bits = 0;
        std::memcpy(&bits, elements.first + index * elements.stride, from.bytes);
        bits = from.big_endian ? __builtin_bswap64(bits) >> (64 - 8 * from.bytes) : bits;
        bits =
            is_bits ? bits : at_place([&] { return place_of(index); }, [&] { return convert_value(bits, from, to); });
        std::memcpy(&words[index * width], &bits, width);
    }
}

}  // namespace assay
