#include <fmt/format.h>

#include <bit>
#include <charconv>
#include <cmath>

#include "assay/value_type.hpp"
#include "number/float_format.hpp"

namespace assay {
namespace {

// The standard library prints the shortest digits only for float and double.
std::string shortest_digits(FloatFormat format, uint64_t bits) {
    const double value = to_double(format, bits);
    constexpr double longest_whole_number = 1e6;
    if (value == std::trunc(value) && std::abs(value) < longest_whole_number) {
        return fmt::format("{}", value);
    }
    for (int digits = 1;; ++digits) {
        const std::string text = fmt::format("{:.{}g}", value, digits);
        double parsed = 0;
        std::from_chars(text.data(), text.data() + text.size(), parsed);
        const ExactNumber number = unpack(f64_format, std::bit_cast<uint64_t>(parsed));
        if (round_to_format(format, number, Rounding::nearest_even) == bits) {
            return fmt::format("{}", parsed);
        }
    }
}

std::string format_float(FloatFormat format, uint64_t bits) {
    const std::string_view sign = format.is_negative(bits) ? "-" : "";
    if (format.is_nan(bits)) {
        const bool is_default = format.magnitude(bits) == (format.infinity() | format.quiet_bit());
        return is_default ? fmt::format("{}nan", sign)
                          : fmt::format("{}nan:{:#x}", sign, bits & format.fraction_mask());
    }
    if (!format.is_finite(bits)) {
        return fmt::format("{}inf", sign);
    }
    if (format == f64_format) {
        return fmt::format("{}", std::bit_cast<double>(bits));
    }
    if (format == f32_format) {
        return fmt::format("{}", std::bit_cast<float>(static_cast<uint32_t>(bits)));
    }
    return shortest_digits(format, bits);
}

}  // namespace

std::string format_bits(uint64_t bits, ValueType type) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string text(divide_up(info(type).bits, 4), '0');
    for (auto digit = text.rbegin(); digit != text.rend(); ++digit, bits /= 16) {
        *digit = digits[bits % 16];
    }
    return text;
}

std::string format_value(uint64_t bits, ValueType type) {
    const TypeInfo& layout = info(type);
    if (layout.elements > 1) {
        std::string text;
        for (unsigned index = layout.elements; index-- > 0;) {
            text += format_value(bit_field(bits, index * layout.element_bits(), layout.element_bits()), layout.element);
            text += index == 0 ? "" : "|";
        }
        return text;
    }
    switch (layout.kind) {
        case ValueKind::floating: return format_float(float_format(type), bits);
        case ValueKind::signed_integer: return std::to_string(sign_extend(bits, layout.bits));
        default: return std::to_string(bits);
    }
}

}  // namespace assay
