#include "lang/sass/layout.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <mutex>
#include "lang/sass/table.hpp"
#include "support/text.hpp"

namespace assay::sass {
namespace {

using Kind = Operand::Kind;
using Notation = OperandLayout::Notation;

constexpr unsigned twin_offset = 0x80;
constexpr unsigned first_source_bit = 24;
constexpr unsigned wide_source_bit = 32;
constexpr unsigned third_source_bit = 64;
constexpr Field names_uniforms{91, 1};
constexpr Field constant_offset_field{38, 16};
constexpr Field constant_bank_field{54, 5};
constexpr Field used_schedule{105, 21};

unsigned number_in(std::string_view digits) {
    return whole_number(digits).value();
}

std::string with_macros(std::string_view row_text) {
    std::string text(row_text);
    for (size_t start = text.find('$'); start != std::string::npos; start = text.find('$')) {
        const size_t length =
            std::find_if_not(text.begin() + start + 1, text.end(), is_name_letter) - (text.begin() + start);
        text.replace(start, length, table_macro(text.substr(start + 1, length - 1)));
    }
    return text;
}

Choice choice_of(std::string_view text) {
    const size_t colon = text.find(':');
    if (colon == std::string_view::npos) {
        return {{}, {std::string(text)}};
    }
    const std::vector<std::string_view> names = split(text.substr(colon + 1), '|');
    return {Bits(text.substr(0, colon)), {names.begin(), names.end()}};
}

/// The bits that change a source. They depend on where the source itself is.
struct SourceBits {
    unsigned negated;
    unsigned absolute;
    unsigned swizzle;
};

class LayoutMaker {
public:
    LayoutMaker(const TableRow& row, unsigned form, bool is_twin) : form_(form), is_twin_(is_twin) {
        layout_.traits = row.traits | (is_twin ? TableRow::is_uniform : 0);
        layout_.pattern =
            Word().with(field::operation, row.opcode + (is_twin ? twin_offset : 0)).with(field::operand_form, form);
        layout_.variable_bits = Word().with(used_schedule, UINT64_MAX);
        read_syntax(row.syntax);
        layout_.guard = operand_of(is_uniform() ? "Q12:i" : "P12:i");
        const std::string operands = with_macros(row.operands);
        for (const std::string_view text : words(operands)) {
            layout_.operands.push_back(operand_of(text));
        }
    }

    Layout take() { return std::move(layout_); }

private:
    [[nodiscard]] bool is_uniform() const { return (layout_.traits & TableRow::is_uniform) != 0; }

    Bits claimed(Bits bits) {
        layout_.variable_bits = bits.with(layout_.variable_bits, UINT64_MAX);
        return bits;
    }

    Bits claimed(unsigned first, unsigned count) { return claimed(Bits(Field{first, count})); }

    Choice claimed_choice(std::string_view text) {
        Choice choice = choice_of(text);
        claimed(choice.bits);
        return choice;
    }

    void read_syntax(std::string_view syntax) {
        layout_.operation = syntax.substr(0, syntax.find(' '));
        layout_.mnemonic = std::string(is_twin_ ? "U" : "").append(layout_.operation);
        const std::string rest = with_macros(syntax.substr(layout_.operation.size()));
        if (is_uniform() && layout_.operation.starts_with('U')) {
            layout_.operation.remove_prefix(1);
        }
        for (const std::string_view item : words(rest)) {
            if (const size_t equals = item.find('='); equals != std::string_view::npos) {
                layout_.pattern =
                    Bits(item.substr(0, equals)).with(layout_.pattern, number_in(item.substr(equals + 1)));
            } else {
                layout_.modifiers.push_back(claimed_choice(item));
            }
        }
        if (is_twin_ && layout_.operation != "PLOP3") {
            layout_.pattern = layout_.pattern.with(names_uniforms, 1);
        }
    }

    /// One of R, U, P, Q and W.
    void place_register(OperandLayout& operand, char letter, unsigned first) {
        const bool is_uniform_one = letter == 'U' || letter == 'Q' || is_twin_;
        if (letter == 'P' || letter == 'Q') {
            operand.kind = is_uniform_one ? Kind::uniform_predicate : Kind::predicate;
            operand.number = claimed(first, 3);
        } else if (letter == 'W') {
            operand.kind = Kind::barrier;
            operand.number = claimed(first, 4);
        } else {
            operand.kind = is_uniform_one ? Kind::uniform : Kind::reg;
            operand.number = claimed(first, is_uniform_one ? 6 : 8);
        }
    }

    /// One of B, C and X. Returns its first bit.
    unsigned place_by_form(OperandLayout& operand, char letter) {
        const bool c_is_wide = form_ == 2 || form_ == 3 || form_ == 7;
        const bool is_wide = letter == 'X' || (letter == 'C') == c_is_wide;
        const unsigned first = is_wide ? wide_source_bit : third_source_bit;
        if (!is_wide || form_ == 1) {
            place_register(operand, is_uniform() ? 'U' : 'R', first);
        } else if (form_ == 2 || form_ == 4) {
            operand.kind = Kind::immediate;
            operand.value = claimed(first, 32);
        } else if (form_ == 3 || form_ == 5) {
            place_constant(operand);
        } else {
            place_register(operand, 'U', first);
            layout_.pattern = layout_.pattern.with(names_uniforms, 1);
        }
        return first;
    }

    void place_constant(OperandLayout& operand) {
        operand.kind = Kind::constant;
        operand.bank = claimed(Bits(constant_bank_field));
        operand.value = claimed(Bits(constant_offset_field));
    }

    void place_address(OperandLayout& operand, std::string_view text) {
        operand.kind = Kind::address;
        operand.has_descriptor = text.starts_with("desc");
        operand.register_width = operand.has_descriptor ? ".64" : "";
        if (text.starts_with("c[")) {
            place_constant(operand);
        }
        for (size_t at = text.find_first_of("RUS"); at != std::string_view::npos;
             at = text.find_first_of("RUS", at + 1)) {
            const std::string_view bits = text.substr(at + 1, text.find_first_of("+]", at) - at - 1);
            if (text[at] == 'S') {
                operand.value = claimed(Bits(bits));
            } else if (text[at] == 'R') {
                operand.number = claimed(number_in(bits), 8);
            } else {
                operand.uniform = claimed(number_in(bits), 6);
            }
        }
    }

    /// Returns the first bit of a register.
    unsigned place(OperandLayout& operand, std::string_view text) {
        const char letter = text.front();
        if (text.ends_with(']')) {
            place_address(operand, text);
        } else if (text.size() == 1) {
            return place_by_form(operand, letter);
        } else if (letter == 'I' || letter == 'T' || letter == 'L') {
            operand.kind = letter == 'I' ? Kind::immediate : Kind::target;
            operand.value = claimed(Bits(text.substr(1)));
            operand.value_scale = letter == 'T' ? 4 : 1;
        } else {
            place_register(operand, letter, number_in(text.substr(1)));
            return number_in(text.substr(1));
        }
        return 0;
    }

    [[nodiscard]] SourceBits source_bits(unsigned first) const {
        if (first != third_source_bit) {
            return first == first_source_bit ? SourceBits{72, 73, 74} : SourceBits{63, 62, 60};
        }
        if (layout_.operation == "VHMNMX") {
            return {84, 83, 76};
        }
        return layout_.operation == "HFMA2" ? SourceBits{84, 83, 81} : SourceBits{75, 74, 0};
    }

    void add_source_letter(OperandLayout& operand, char letter, unsigned first) {
        const SourceBits bits = source_bits(first);
        if (letter == 'n') {
            operand.negated = claimed(bits.negated, 1);
        } else if (letter == 'a') {
            operand.absolute = claimed(bits.absolute, 1);
        } else if (letter == 'i') {
            operand.inverted = claimed(operand.number.width() == 3 ? first + 3 : bits.negated, 1);
        } else if (letter == 'h') {
            operand.suffixes.push_back({claimed(bits.swizzle, 2), {"", "?", "H0_H0", "H1_H1"}});
        } else if (letter == 'k') {
            operand.suffixes.push_back(
                claimed_choice(fmt::format("{}-{}+86:|?|H0_H0|H1_H1|H0_NH1", bits.swizzle, bits.swizzle + 1)));
        }
    }

    void add_letter(OperandLayout& operand, char letter, unsigned first) {
        constexpr std::string_view notations = "xsfdpc";
        if (notations.find(letter) != std::string_view::npos) {
            operand.notation = static_cast<Notation>(notations.find(letter));
        } else if (operand.kind != Kind::immediate) {
            add_source_letter(operand, letter, first);
        }
        operand.is_optional |= letter == '?';
        operand.follows_space |= letter == 'w';
        operand.is_reversed |= letter == 'r';
        if (letter == 'g' || letter == 'e') {
            operand.descriptor_name = letter == 'g' ? "gdesc" : "desc";
        } else if (letter == 'u' || letter == 'l') {
            operand.register_width = letter == 'u' ? ".U32" : ".64";
        }
    }

    OperandLayout operand_of(std::string_view text) {
        if (text.starts_with('=')) {
            OperandLayout operand{.kind = Kind::name, .suffixes = {claimed_choice(text.substr(1))}};
            operand.is_optional = std::ranges::count(operand.suffixes.front().names, "") != 0;
            return operand;
        }
        OperandLayout operand;
        const std::vector<std::string_view> pieces = split(text, ';');
        const std::string_view head = pieces.front().substr(0, pieces.front().find(':'));
        const unsigned first = place(operand, head);
        for (const char letter : pieces.front().substr(head.size())) {
            add_letter(operand, letter, first);
        }
        for (size_t index = 1; index < pieces.size() && operand.kind != Kind::immediate; ++index) {
            operand.suffixes.push_back(claimed_choice(pieces[index]));
        }
        return operand;
    }

    unsigned form_;
    bool is_twin_;
    Layout layout_;
};

bool has_twin(const TableRow& row) {
    return (row.traits & TableRow::has_uniform_twin) != 0;
}

std::vector<Layout> make_layouts(unsigned opcode) {
    constexpr std::string_view forms_of_twins = "124";
    std::vector<Layout> layouts;
    for (const TableRow& row : instruction_table()) {
        const bool is_twin = has_twin(row) && opcode == row.opcode + twin_offset;
        for (const char form : is_twin || opcode == row.opcode ? row.forms : "") {
            if (!is_twin || forms_of_twins.find(form) != std::string_view::npos) {
                layouts.push_back(LayoutMaker(row, form - '0', is_twin).take());
            }
        }
    }
    return layouts;
}

}  // namespace

Bits::Bits(std::string_view text) {
    for (const std::string_view part : split(text, '+')) {
        const std::vector<std::string_view> ends = split(part, '-');
        parts_.push_back({number_in(ends.front()), number_in(ends.back()) - number_in(ends.front()) + 1});
    }
}

unsigned Bits::width() const {
    unsigned total = 0;
    for (const Field part : parts_) {
        total += part.count;
    }
    return total;
}

uint64_t Bits::get(Word word) const {
    uint64_t value = 0;
    unsigned filled = 0;
    for (const Field part : parts_) {
        value |= word.get(part) << std::exchange(filled, filled + part.count);
    }
    return value;
}

Word Bits::with(Word word, uint64_t value) const {
    for (const Field part : parts_) {
        word = word.with(part, std::exchange(value, value >> part.count));
    }
    return word;
}

std::optional<std::string_view> Choice::name_in(Word word) const {
    const uint64_t value = bits.get(word);
    return value < names.size() && names[value] != invalid ? std::optional<std::string_view>(names[value])
                                                           : std::nullopt;
}

std::optional<FloatFormat> OperandLayout::float_format(const Instruction& instruction) const {
    if (notation != Notation::by_modifiers) {
        const bool is_float = notation == Notation::f32 || notation == Notation::f64_top;
        return is_float ? std::optional(notation == Notation::f32 ? f32_format : f64_format) : std::nullopt;
    }
    FloatFormat last = f32_format;
    for (const std::string_view name : instruction.modifiers) {
        last = name == "F16" ? f16_format : (name == "BF16" ? bf16_format : (name == "F32" ? f32_format : last));
        last = name == "F64" || name.ends_with("64H") ? f64_format : last;
    }
    return last;
}

FloatFormat half_format(const Instruction& instruction) {
    return instruction.has("BF16_V2") ? bf16_format : f16_format;
}

const std::vector<Layout>& layouts_of(unsigned opcode) {
    struct Entry {
        std::once_flag made;
        std::vector<Layout> layouts;
    };
    static auto& entries = *new std::array<Entry, size_t{1} << field::operation.count>;  // Streams may outlive statics.
    Entry& entry = entries.at(opcode);
    std::call_once(entry.made, [&] { entry.layouts = make_layouts(opcode); });
    return entry.layouts;
}

std::vector<const Layout*> layouts_named(std::string_view mnemonic) {
    std::set<unsigned> opcodes;
    for (const TableRow& row : instruction_table()) {
        const std::string_view name = row.syntax.substr(0, row.syntax.find(' '));
        if (name == mnemonic) {
            opcodes.insert(row.opcode);
        } else if (has_twin(row) && mnemonic.starts_with('U') && mnemonic.substr(1) == name) {
            opcodes.insert(row.opcode + twin_offset);
        }
    }
    std::vector<const Layout*> found;
    for (const unsigned opcode : opcodes) {
        for (const Layout& layout : layouts_of(opcode)) {
            found.insert(found.end(), layout.mnemonic == mnemonic ? 1 : 0, &layout);
        }
    }
    return found;
}

}  // namespace assay::sass
