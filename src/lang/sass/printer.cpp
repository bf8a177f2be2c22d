#include <fmt/format.h>

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <bit>
#include <cmath>
#include "lang/sass/layout.hpp"

namespace assay::sass {
namespace {

std::string register_text(Operand::Kind kind, unsigned number) {
    const bool is_fixed = Operand{.kind = kind, .number = number}.is_fixed();
    switch (kind) {
        case Operand::Kind::uniform: return is_fixed ? "URZ" : fmt::format("UR{}", number);
        case Operand::Kind::predicate: return is_fixed ? "PT" : fmt::format("P{}", number);
        case Operand::Kind::uniform_predicate: return is_fixed ? "UPT" : fmt::format("UP{}", number);
        case Operand::Kind::barrier: return fmt::format("B{}", number);
        default: return is_fixed ? "RZ" : fmt::format("R{}", number);
    }
}

/// A NaN with a payload is given as its bits, so that the text loses nothing.
std::string float_text(FloatFormat format, uint64_t stored) {
    const uint64_t bits = format == f64_format ? stored << 32 : stored;
    const char sign = format.is_negative(bits) ? '-' : '+';
    if (format.magnitude(bits) == format.infinity() ||
        format.magnitude(bits) == (format.infinity() | format.quiet_bit())) {
        return fmt::format("{}{}", sign, format.is_nan(bits) ? "QNAN" : "INF");
    }
    if (format.is_nan(bits) || bits > low_bits(format.bits())) {
        return fmt::format("{:#x}", stored);
    }
    const double value = to_double(format, bits);
    if (bits == format.sign_bit()) {
        return "-0.0";
    }
    return std::abs(value) >= 1e9 ? fmt::format("{:.20e}", value) : fmt::format("{:.20g}", value);
}

std::string immediate_text(const Instruction& instruction, const OperandLayout& layout, int64_t value) {
    if (layout.notation == OperandLayout::Notation::half_pair) {
        const FloatFormat half = half_format(instruction);
        return float_text(half, bit_field(value, 16, 16)) + ", " + float_text(half, bit_field(value, 0, 16));
    }
    const std::optional<FloatFormat> format = layout.float_format(instruction);
    return format ? float_text(*format, value) : fmt::format("{:#x}", value);
}

std::string address_text(const OperandLayout& layout, const Operand& operand) {
    const bool adds_uniform = layout.uniform && !layout.has_descriptor;
    std::vector<std::string> terms;
    if (layout.number &&
        (operand.number != zero_register || !layout.register_width.empty() || (!adds_uniform && operand.value == 0))) {
        terms.push_back(register_text(Operand::Kind::reg, operand.number).append(layout.register_width));
    }
    if (adds_uniform) {
        terms.push_back(register_text(Operand::Kind::uniform, operand.uniform));
    }
    if (operand.value != 0 || terms.empty()) {
        terms.push_back(fmt::format("{:#x}", operand.value));
    }
    const std::string sum = fmt::format("[{}]", fmt::join(terms, "+"));
    if (operand.kind == Operand::Kind::constant) {
        return fmt::format("c[{:#x}]{}", operand.bank, sum);
    }
    return layout.has_descriptor
               ? fmt::format("desc[{}]{}", register_text(Operand::Kind::uniform, operand.uniform), sum)
               : sum;
}

std::string bare_text(const Instruction& instruction, const OperandLayout& layout, const Operand& operand,
                      uint64_t offset) {
    switch (operand.kind) {
        case Operand::Kind::immediate: return immediate_text(instruction, layout, operand.value);
        case Operand::Kind::constant:
        case Operand::Kind::address: return address_text(layout, operand);
        case Operand::Kind::target:
            return fmt::format("{:#x}",
                               operand.value + static_cast<int64_t>(layout.is_reversed ? 0 : offset + Word::bytes));
        case Operand::Kind::name: return operand.suffixes.empty() ? "" : std::string(operand.suffixes.front());
        default: break;
    }
    const std::string name = register_text(operand.kind, operand.number);
    return layout.descriptor_name.empty() ? name : fmt::format("{}[{}]", layout.descriptor_name, name);
}

std::string operand_text(const Instruction& instruction, const OperandLayout& layout, const Operand& operand,
                         uint64_t offset) {
    std::string text = bare_text(instruction, layout, operand, offset);
    std::string suffixes;
    for (size_t index = 0; operand.kind != Operand::Kind::name && index < operand.suffixes.size(); ++index) {
        suffixes.append(".").append(operand.suffixes[index]);
    }
    if (operand.is_absolute) {
        const bool swizzles_outside = operand.kind == Operand::Kind::reg && !operand.has("H1");
        text = swizzles_outside ? fmt::format("|{}|{}", text, suffixes) : fmt::format("|{}{}|", text, suffixes);
    } else {
        text += suffixes;
    }
    const std::string_view inversion = operand.is_predicate() ? "!" : "~";
    return fmt::format("{}{}", operand.is_negated ? "-" : (operand.is_inverted ? inversion : ""), text);
}

bool is_left_out(const Instruction& instruction, size_t index) {
    const Operand& operand = instruction.operands[index];
    const std::vector<OperandLayout>& layouts = instruction.layout->operands;
    const bool is_usual = operand.kind == Operand::Kind::name
                              ? operand.suffixes.empty()
                              : (operand.kind == Operand::Kind::immediate ? operand.value == 0
                                                                          : operand.is_fixed() && !operand.is_inverted);
    const bool next_is_alike =
        index + 1 < layouts.size() && layouts[index + 1].is_optional && layouts[index + 1].kind == operand.kind;
    return layouts[index].is_optional && is_usual && (!next_is_alike || is_left_out(instruction, index + 1));
}

/// Listings mark a multiplication that only moves, adds or shifts.
std::string_view mark_of_multiplication(const Instruction& instruction) {
    if (instruction.layout->mnemonic != "IMAD" || instruction.has("WIDE") || instruction.has("HI") ||
        instruction.has("X")) {
        return "";
    }
    const Operand& a = instruction.operands[1];
    const Operand& b = instruction.operands[2];
    const Operand& c = instruction.operands[3];
    const auto factor = static_cast<uint32_t>(b.kind == Operand::Kind::immediate ? b.value : 0);
    if (b.kind == Operand::Kind::uniform || c.kind == Operand::Kind::uniform) {
        return "";
    }
    if (a.is_fixed() || b.is_fixed() || (factor == 1 && c.is_fixed())) {
        return ".MOV";
    }
    if (factor == 1) {
        return ".IADD";
    }
    return std::has_single_bit(factor) && factor != 1U << 16 && factor != 1U << 31 && c.is_fixed() ? ".SHL" : "";
}

}  // namespace

std::string format_instruction(const Instruction& instruction, uint64_t offset) {
    const Layout& layout = *instruction.layout;
    std::string text = instruction.name().insert(layout.mnemonic.size(), mark_of_multiplication(instruction));
    if (!instruction.guard.is_fixed() || instruction.guard.is_inverted) {
        text = fmt::format("@{} {}", operand_text(instruction, layout.guard, instruction.guard, offset), text);
    }
    bool is_first = true;
    for (size_t index = 0; index < layout.operands.size(); ++index) {
        if (!is_left_out(instruction, index)) {
            text += std::exchange(is_first, false) || layout.operands[index].follows_space ? " " : ", ";
            text += operand_text(instruction, layout.operands[index], instruction.operands[index], offset);
        }
    }
    return text;
}

}  // namespace assay::sass
