// Prints the suite for Hopper's machine code: the arithmetic instructions of the table with each choice of modifiers,
// each kind of operand, and in random sequences. Every word is one that the table explains.

#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <set>

#include <array>
#include <cstdio>
#include "lang/sass/encoding.hpp"
#include "lang/sass/form.hpp"
#include "lang/sass/layout.hpp"
#include "lang/sass/table.hpp"

namespace {

using namespace assay;
using namespace assay::sass;
using Kind = Operand::Kind;

// Results go to R0 and R1, P0 and P1. Sources start at R2, R4 and R6, and P2, or the uniform registers with 8 more.
constexpr unsigned first_source = 2;
constexpr unsigned uniform_offset = 8;

/// The standard library's distributions differ between systems.
class Dice {
public:
    void seed(uint64_t value) { engine_.seed(value); }

    uint64_t below(uint64_t limit) { return engine_() % limit; }

    template <typename List>
    auto one_of(const List& list) {
        return *std::next(std::begin(list), below(std::size(list)));
    }

private:
    std::mt19937_64 engine_{1};
};

bool is_uniform(const Layout& layout) {
    return (layout.traits & TableRow::is_uniform) != 0;
}

bool is_arithmetic(const Layout& layout) {
    const std::set<std::string_view> others = {"PLOP3", "P2UR", "R2UP", "IADD3", "FLO", "BREV", "POPC", "MOV"};
    const Word with_registers = layout.pattern.with(field::operand_form, 1);
    const Word twin = with_registers.with(field::operation, layout.pattern.get(field::operation) - 0x80);
    return layout.operation != "NOP" &&
           (others.contains(layout.operation) || stays_in_thread(is_uniform(layout) ? twin : with_registers)) &&
           layout.operation != "R2UR";
}

bool has_only_registers(const Layout& layout) {
    return layout.pattern.get(field::operand_form) == 1;
}

/// How many of the first operands are results.
size_t count_results(const Layout& layout) {
    const auto is_predicate = [&](size_t index) { return Operand{.kind = layout.operands[index].kind}.is_predicate(); };
    if (layout.operation == "FCHK" || layout.operands.size() == 2) {
        return 1;
    }
    if (is_predicate(0)) {
        return 2;
    }
    return is_predicate(1) ? (is_predicate(2) ? 3 : 2) : 1;
}

std::string source_type(const Instruction& instruction) {
    const std::string_view name = instruction.operation;
    const std::string last = instruction.name();
    if (name.starts_with('H') || name == "VHMNMX") {
        return instruction.has("BF16_V2") ? "bf16x2" : "f16x2";
    }
    const OperandLayout by_modifiers{.notation = OperandLayout::Notation::by_modifiers};
    const FloatFormat format = *by_modifiers.float_format(instruction);
    if (name.starts_with('D') || ((name == "F2F" || name == "F2I" || name == "FRND") && format == f64_format)) {
        return "f64";
    }
    if (name == "I2F" && (instruction.has("U64") || instruction.has("S64"))) {
        return "b64";
    }
    if (name == "FLO" || !(name.starts_with('F') || name == "MUFU") || last.find("UNPACK_B") != std::string::npos) {
        return last.find(".F16.UNPACK_B") != std::string::npos ? "f16x2" : "b32";
    }
    return name == "F2FP" || format.bits() > 16 ? "f32" : (format == f16_format ? "f16x2" : "bf16x2");
}

/// 16 or 32 for an instruction whose only operands are a result and a source that is no longer. Else 0.
unsigned lone_source_bits(const Instruction& instruction) {
    const std::string type = source_type(instruction);
    const auto is_register = [](const Operand& operand) { return operand.kind == Kind::reg; };
    if (instruction.operands.size() != 2 || !std::ranges::all_of(instruction.operands, is_register) ||
        type.ends_with("64")) {
        return 0;
    }
    const bool reads_short_integer =
        instruction.operation == "I2F" && std::ranges::any_of(std::array{"U8", "S8", "U16", "S16"},
                                                              [&](const char* name) { return instruction.has(name); });
    return type.ends_with("x2") || reads_short_integer || instruction.has("UNPACK_B") ? 16 : 32;
}

/// The layout's words with every valid choice of modifiers, and no operands yet.
std::vector<Word> all_choices(const Layout& layout) {
    std::vector<Word> words = {layout.guard.number.with(layout.pattern, true_predicate)};
    for (const OperandLayout& operand : layout.operands) {
        for (const Choice& suffix : operand.suffixes) {
            const auto first_valid =
                std::ranges::find_if(suffix.names, [](const std::string& name) { return name != Choice::invalid; });
            words.front() = suffix.bits.with(words.front(), first_valid - suffix.names.begin());
        }
    }
    for (const Choice& choice : layout.modifiers) {
        std::vector<Word> longer;
        for (const Word word : words) {
            for (size_t value = 0; value < choice.names.size(); ++value) {
                longer.insert(longer.end(), choice.names[value] == Choice::invalid ? 0 : 1,
                              choice.bits.with(word, value));
            }
        }
        words = std::move(longer);
    }
    std::erase_if(words, [](Word word) { return !decode(word); });
    return words;
}

class SuiteWriter {
public:
    void add_layout(const Layout& layout) {
        constexpr int variants = 4;
        dice_.seed(layout.pattern.low() ^ layout.pattern.high());  // So a new row leaves the others' probes alone.
        const std::vector<Word> words = all_choices(layout);
        for (const Word word : has_only_registers(layout) ? words : std::vector<Word>()) {
            add_probe(with_operands(layout, word, false));
            add_probe_of_every_input(*decode(with_operands(layout, word, false)));
        }
        for (int variant = 0; variant < variants; ++variant) {
            add_probe(with_operands(layout, dice_.one_of(words), true));
        }
        if (!is_uniform(layout) && layout.pattern.get(field::operand_form) < 5 &&
            layout.pattern.get(field::operand_form) != 3 && layout.operands.back().kind != Kind::uniform_predicate) {
            for_sequences_.push_back(&layout);
        }
    }

    void add_sequences(int count) {
        constexpr int length = 10;
        dice_.seed(1);
        for (int number = 0; number < count; ++number) {
            fmt::print(
                "[sequence {}]\nin = R0, R1, R2:f32, R3:f32, R4:f16x2, R5, R6:f64, P0, P1, P2, P3, P4\nout = R0, R1, "
                "R2, R3, R4, R5, R6, R7, P0, P1, P2, P3, P4\nkeep = 0\ncode =",
                number);
            for (int line = 0; line < length; ++line) {
                const Layout& layout = *dice_.one_of(for_sequences_);
                fmt::print(
                    "    {}\n",
                    format_instruction(
                        *decode(shuffled(layout, with_operands(layout, dice_.one_of(all_choices(layout)), true))), 0));
            }
            fmt::print("\n");
        }
    }

private:
    uint64_t immediate_for(const OperandLayout& operand) {
        constexpr uint32_t corners[] = {0,          1,          5,          31,         32,         0x3f800000,
                                        0xc0490fdb, 0x7f800000, 0x80000000, 0x3c00bc01, 0x40091eb8, UINT32_MAX};
        return operand.value.width() == 32 ? dice_.one_of(corners) : dice_.below(uint64_t{1} << operand.value.width());
    }

    Word with_variations(const OperandLayout& operand, Word word) {
        const auto vary = [&](const Bits& bits) {
            const Word varied = bits.with(word, dice_.below(uint64_t{1} << bits.width()));
            word = decode(varied) ? varied : word;
        };
        for (const Bits* flag : {&operand.negated, &operand.absolute, &operand.inverted}) {
            vary(*flag);
        }
        for (const Choice& suffix : operand.suffixes) {
            vary(suffix.bits);
        }
        return word;
    }

    Word with_operands(const Layout& layout, Word word, bool varies) {
        unsigned next_register = 0;
        unsigned next_predicate = 0;
        for (size_t index = 0; index < layout.operands.size(); ++index) {
            const OperandLayout& operand = layout.operands[index];
            if (index == count_results(layout)) {
                next_register = next_predicate = first_source;
            }
            if (Operand{.kind = operand.kind}.is_predicate()) {
                const bool has_no_carries = layout.mnemonic == "UIADD3" && layout.pattern.get(field::operation) != 0x90;
                word = operand.number.with(word, has_no_carries ? true_predicate : next_predicate++);
            } else if (operand.kind != Kind::name) {
                word = operand.number.with(word, next_register + (operand.kind == Kind::uniform ? uniform_offset : 0));
                next_register = std::min(next_register + 2, 6U);
            }
            word = operand.kind == Kind::immediate ? operand.value.with(word, immediate_for(operand)) : word;
            word = varies ? with_variations(operand, word) : word;
        }
        const OperandLayout& last = layout.operands.back();
        if (last.kind == Kind::immediate && last.float_format(*decode(word)).value_or(f32_format).bits() == 16) {
            word = last.value.with(word, last.value.get(word) >> 16);
        }
        return word;
    }

    /// With other registers, and a guard now and then.
    Word shuffled(const Layout& layout, Word word) {
        for (const OperandLayout& operand : layout.operands) {
            word =
                operand.kind == Kind::reg
                    ? operand.number.with(word, dice_.one_of(std::array{0U, 2U, 4U, 6U, 0U, 2U, 4U, 6U, zero_register}))
                    : word;
        }
        return dice_.below(4) == 0 ? layout.guard.number.with(word, dice_.below(5)) : word;
    }

    /// A uniform register gets the value of its warp's first thread.
    static std::string with_uniform_moves(const std::string& text) {
        std::string code;
        for (unsigned number = 0; number < 8; ++number) {
            code += fmt::format("R2UR UR{}, R{}; ", number + uniform_offset, number);
        }
        for (unsigned number = 0; number < 5; ++number) {
            code += fmt::format("SEL R8, RZ, 0x1, !P{0}; R2UR UR16, R8; UISETP.NE.AND UP{0}, UPT, UR16, URZ, UPT; ",
                                number);
        }
        code += "\n    " + text;
        if (text.starts_with('U')) {
            code +=
                "\n    MOV R0, UR8; MOV R1, UR9; PLOP3.LUT P0, PT, PT, PT, UP0, 0xaa, 0x0; PLOP3.LUT P1, PT, PT, PT, "
                "UP1, 0xaa, 0x0";
        }
        return code;
    }

    void add_probe(Word word) {
        const Instruction instruction = decode(word).value();
        const std::string text = format_instruction(instruction, 0);
        std::string name = text;
        std::ranges::replace(name, '[', '(');
        std::ranges::replace(name, ']', ')');
        if (!names_.insert(name).second) {
            return;
        }
        const std::string type = source_type(instruction);
        const bool is_pair = type.ends_with("64");
        const bool has_uniforms = text.find("UR") != std::string::npos || text.find("UP") != std::string::npos;
        fmt::print("[{0}]\ncode = {1}\nin = R2:{2}, R4:{2}, R6:{2}, {3}P0, P1, P2, P3, P4\n\n", name,
                   has_uniforms ? with_uniform_moves(text) : text, type, is_pair ? "" : "R3, R7, ");
    }

    /// All 2^32 inputs go through a loop of 4,096 a row, whose results are hashed into R9.
    void add_probe_of_every_input(const Instruction& instruction) {
        const std::string text = format_instruction(instruction, 0);
        const unsigned bits = lone_source_bits(instruction);
        const std::string name = form_of(instruction) + " on every input";
        if (bits == 0 || !names_.insert(name).second) {
            return;
        }
        if (bits == 16) {
            fmt::print("[{}]\ncode = {}\nin = R2:b16\ninputs = all\nsample = 65536\n\n", name, text);
            return;
        }
        const auto hash = [](std::string_view result) {
            return fmt::format("IMAD R9, R9, 0x1e3779b1, {}; SHF.L.W.U32.HI R9, R9, 0xd, R9; ", result);
        };
        fmt::print(
            "[{}]\ncode = SHF.L.U32 R2, R8, 0xc, RZ\n    again: {}\n    {}{}\n    VIADD R2, R2, 0x1; VIADD R10, R10, "
            "0x1; "
            "ISETP.NE.AND P0, PT, R10, 0x1000, PT; @P0 BRA again\nin = R8:u32\nout = R9\ninputs = all\n"
            "range = R8=0:1048575\nsample = 128\n\n",
            name, text, hash("R0"), text.find("64") == std::string::npos ? "" : hash("R1"));
    }

    Dice dice_;
    std::set<std::string> names_;
    std::vector<const Layout*> for_sequences_;
};

}  // namespace

int main() try {
    fmt::print(
        "# Probes for Hopper's machine code, made by tools/make_sass_suite.cpp.\n\nisa = sass\ninputs = random "
        "2^18\nkeep = 8\nout = R0, R1, P0, P1\n\n");
    SuiteWriter writer;
    for (unsigned opcode = 0; opcode < 1U << field::operation.count; ++opcode) {
        for (const Layout& layout : layouts_of(opcode)) {
            if (is_arithmetic(layout)) {
                writer.add_layout(layout);
            }
        }
    }
    writer.add_sequences(400);
} catch (const std::exception& error) {
    std::fprintf(stderr, "make_sass_suite: %s\n", error.what());
    return 1;
}
