#include <algorithm>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>

#include "lang/sass/layout.hpp"
#include "support/text.hpp"

namespace assay::sass {
namespace {

bool fits_pattern(const Layout& layout, Word word) {
    const Word free = layout.variable_bits;
    return Word(word.low() & ~free.low(), word.high() & ~free.high()) == layout.pattern;
}

std::optional<Operand> decode_operand(const OperandLayout& layout, Word word) {
    Operand operand{.kind = layout.kind,
                    .bank = static_cast<unsigned>(layout.bank.get(word)),
                    .has_descriptor = layout.has_descriptor,
                    .is_negated = layout.negated.get(word) != 0,
                    .is_absolute = layout.absolute.get(word) != 0,
                    .is_inverted = layout.inverted.get(word) != 0};
    if (layout.number) {
        operand.number = layout.number.get(word) ^ (layout.is_reversed ? true_predicate : 0);
    }
    if (layout.uniform) {
        operand.uniform = layout.uniform.get(word);
    }
    if (const uint64_t bits = layout.value.get(word); layout.value) {
        operand.value =
            (layout.has_signed_value() ? sign_extend(bits, layout.value.width()) : static_cast<int64_t>(bits)) *
            layout.value_scale;
    }
    for (const Choice& choice : layout.suffixes) {
        const std::optional<std::string_view> suffix = choice.name_in(word);
        if (!suffix) {
            return std::nullopt;
        }
        operand.suffixes.insert(operand.suffixes.end(), suffix->empty() ? 0 : 1, *suffix);
    }
    return operand;
}

/// These have an encoding, but the chip takes them for illegal instructions.
bool is_illegal(const Instruction& instruction) {
    if (instruction.has("BF16_V2")) {
        return instruction.has("FTZ") || instruction.has("SAT");
    }
    const size_t first_addend = instruction.operation == "IADD3" ? 3 : 2;
    const auto is_complemented = [&](size_t index) {
        return instruction.operands[index].is_negated || instruction.operands[index].is_inverted;
    };
    return (instruction.operation == "IADD3" || instruction.operation == "LEA") && is_complemented(first_addend) &&
           is_complemented(first_addend + 1);
}

std::optional<Instruction> decode_as(const Layout& layout, Word word) {
    Instruction instruction{
        .layout = &layout, .operation = layout.operation, .guard = *decode_operand(layout.guard, word)};
    for (const Choice& choice : layout.modifiers) {
        const std::optional<std::string_view> names = choice.name_in(word);
        if (!names) {
            return std::nullopt;
        }
        if (!names->empty()) {
            std::ranges::copy(split(*names, '.'), std::back_inserter(instruction.modifiers));
        }
    }
    instruction.operands.reserve(layout.operands.size());
    for (const OperandLayout& place : layout.operands) {
        std::optional<Operand> operand = decode_operand(place, word);
        if (!operand) {
            return std::nullopt;
        }
        instruction.operands.push_back(std::move(*operand));
    }
    return is_illegal(instruction) ? std::nullopt : std::optional(std::move(instruction));
}

}  // namespace

std::string Instruction::name() const {
    std::string text = layout->mnemonic;
    for (const std::string_view modifier : modifiers) {
        text.append(".").append(modifier);
    }
    return text;
}

std::optional<Instruction> decode(Word word) {
    for (const Layout& layout : layouts_of(word.get(field::operation))) {
        if (auto instruction = fits_pattern(layout, word) ? decode_as(layout, word) : std::nullopt) {
            return instruction;
        }
    }
    return std::nullopt;
}

}  // namespace assay::sass
