#include "lang/sass/encoder.hpp"

#include <algorithm>
#include <iterator>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <tuple>
#include "lang/sass/layout.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::sass {
namespace {

bool drop_prefix(std::string_view& text, std::string_view prefix) {
    const bool has_it = text.starts_with(prefix);
    text.remove_prefix(has_it ? prefix.size() : 0);
    return has_it;
}

bool drop_suffix(std::string_view& text, std::string_view suffix) {
    const bool has_it = text.ends_with(suffix);
    text.remove_suffix(has_it ? suffix.size() : 0);
    return has_it;
}

std::string without_all(std::string text, std::string_view piece) {
    for (size_t at = text.find(piece); at != std::string::npos; at = text.find(piece, at)) {
        text.erase(at, piece.size());
    }
    return text;
}

/// Decimal or hex, with any sign.
std::optional<int64_t> integer_in(std::string_view text) {
    const bool is_negative = drop_prefix(text, "-");
    const int base = drop_prefix(text, "0x") || drop_prefix(text, "0X") ? 16 : 10;
    const std::optional<uint64_t> size = whole_number(text, base);
    return size && *size < uint64_t{1} << 62 ? std::optional(static_cast<int64_t>(*size) * (is_negative ? -1 : 1))
                                             : std::nullopt;
}

std::optional<unsigned> register_in(std::string_view text, Operand::Kind kind) {
    struct File {
        std::string_view prefix;
        std::string_view fixed_name;
        unsigned count;
    };
    constexpr File files[] = {{"R", "RZ", zero_register},
                              {"UR", "URZ", zero_uniform_register},
                              {"P", "PT", true_predicate},
                              {"UP", "UPT", true_predicate},
                              {"B", "", 16}};
    const File& file = files[static_cast<size_t>(kind)];
    if (!text.empty() && text == file.fixed_name) {
        return file.count;
    }
    const std::optional<uint64_t> number = drop_prefix(text, file.prefix) ? whole_number(text) : std::nullopt;
    return number && *number < file.count ? std::optional<unsigned>(*number) : std::nullopt;
}

/// Hex is the bits as the word has them.
std::optional<uint64_t> float_in(std::string_view text, FloatFormat format) {
    if (const std::optional<int64_t> bits = text.starts_with("0x") ? integer_in(text) : std::nullopt) {
        return *bits;
    }
    const ValueType type =
        format == bf16_format ? ValueType::bf16 : find_type(ValueKind::floating, format.bits()).value();
    try {
        const uint64_t bits =
            parse_value(text.ends_with("QNAN") ? without_all(std::string(text), "Q") : std::string(text), type);
        if (format != f64_format) {
            return bits;
        }
        return bit_field(bits, 0, 32) == 0 ? std::optional(bits >> 32) : std::nullopt;
    } catch (const Error&) {
        return std::nullopt;
    }
}

/// An instruction's text in pieces.
struct Statement {
    std::string guard;
    std::string mnemonic;
    std::string modifiers;  ///< Each after a dot.
    std::vector<std::string> operands;

    explicit Statement(std::string_view text) {
        const auto next_word = [&] {
            text = trim(text);
            const std::string_view word = text.substr(0, text.find_first_of(" \t"));
            text.remove_prefix(word.size());
            return word;
        };
        std::string_view name = next_word();
        if (drop_prefix(name, "@")) {
            guard = std::exchange(name, next_word());
        }
        mnemonic = name.substr(0, name.find('.'));
        modifiers = name.substr(mnemonic.size());
        for (const std::string_view mark : {".MOV", ".IADD", ".SHL"}) {
            modifiers = mnemonic == "IMAD" ? without_all(modifiers, mark) : modifiers;
        }
        split_operands(without_all(std::string(text), ".reuse"));
    }

private:
    /// Commas and spaces both separate, but not within brackets.
    void split_operands(std::string_view text) {
        int depth = 0;
        bool is_between = true;
        for (const char letter : text) {
            depth += (letter == '[' || letter == '{' ? 1 : 0) - (letter == ']' || letter == '}' ? 1 : 0);
            const bool is_space = letter == ' ' || letter == '\t';
            if (depth == 0 && (is_space || letter == ',')) {
                is_between = true;
            } else if (!is_space) {
                (std::exchange(is_between, false) ? operands.emplace_back() : operands.back()) += letter;
            }
        }
    }
};

/// Tries a statement as one layout.
class Attempt {
public:
    Attempt(const Layout& layout, uint64_t offset, const Labels& labels)
        : layout_(layout), offset_(offset), labels_(labels), word_(layout.pattern) {}

    bool take_modifiers(std::string_view modifiers) {
        return take_choices(layout_.modifiers, modifiers, &instruction_.modifiers);
    }

    bool take_guard(std::string_view guard) {
        return guard.empty() ? leave_out(layout_.guard) : take(layout_.guard, guard);
    }

    /// On failure, `taken` is the number of texts that did fit.
    bool take_operands(std::span<const std::string> texts, size_t& taken) {
        for (const OperandLayout& operand : layout_.operands) {
            const size_t count =
                operand.kind == Operand::Kind::immediate && operand.notation == OperandLayout::Notation::half_pair ? 2
                                                                                                                   : 1;
            const auto before = std::pair(word_, settled_);
            if (taken + count <= texts.size() &&
                (count == 2 ? take_pair(operand, texts[taken], texts[taken + 1]) : take(operand, texts[taken]))) {
                taken += count;
                continue;
            }
            std::tie(word_, settled_) = before;
            if (!operand.is_optional || !leave_out(operand)) {
                return false;
            }
        }
        return taken == texts.size();
    }

    [[nodiscard]] Word word() const { return word_; }

private:
    /// False if the value does not fit, or if another operand that shares the bits has another.
    bool put(const Bits& bits, uint64_t value) {
        if (value > low_bits(bits.width()) || (bits.get(settled_) != 0 && bits.get(word_) != value)) {
            return false;
        }
        word_ = bits.with(word_, value);
        settled_ = bits.with(settled_, UINT64_MAX);
        return true;
    }

    /// An immediate of 32 bits may be written with either signedness.
    bool put_value(const OperandLayout& operand, int64_t value) {
        const unsigned width = operand.value.width();
        const int64_t units = value / operand.value_scale;
        const bool fits_signed = units == sign_extend(units, width);
        const bool is_immediate = operand.kind == Operand::Kind::immediate;
        const bool fits_unsigned = static_cast<uint64_t>(units) <= low_bits(width) &&
                                   (is_immediate || operand.kind == Operand::Kind::constant);
        const bool fits = fits_unsigned || (fits_signed && (!is_immediate || width == 32));
        return fits && value % operand.value_scale == 0 && put(operand.value, units & low_bits(width));
    }

    /// The longest name that the text starts with is taken, else the empty one.
    bool take_choices(const std::vector<Choice>& choices, std::string_view text,
                      std::vector<std::string_view>* taken = nullptr) {
        for (const Choice& choice : choices) {
            const std::string* best = nullptr;
            for (const std::string& name : choice.names) {
                const bool starts =
                    text.starts_with("." + name) && (text.size() == name.size() + 1 || text[name.size() + 1] == '.');
                if ((name.empty() || (starts && name != Choice::invalid)) &&
                    (best == nullptr || name.size() > best->size())) {
                    best = &name;
                }
            }
            if (best == nullptr || !put(choice.bits, best - choice.names.data())) {
                return false;
            }
            text.remove_prefix(best->empty() ? 0 : best->size() + 1);
            if (taken != nullptr) {
                std::ranges::copy(split(*best, '.'), std::back_inserter(*taken));
            }
        }
        return text.empty();
    }

    bool leave_out(const OperandLayout& operand) {
        if (operand.kind == Operand::Kind::name) {
            return take_choices(operand.suffixes, "");
        }
        return put(operand.number, operand.is_reversed ? 0 : low_bits(operand.number.width()));
    }

    bool take_pair(const OperandLayout& operand, std::string_view high_text, std::string_view low_text) {
        const std::optional<uint64_t> high = float_in(high_text, half_format(instruction_));
        const std::optional<uint64_t> low = float_in(low_text, half_format(instruction_));
        return high && low && std::max(*high, *low) <= UINT16_MAX && put(operand.value, *high << 16 | *low);
    }

    bool take_immediate(const OperandLayout& operand, std::string_view text) {
        if (const std::optional<FloatFormat> format = operand.float_format(instruction_)) {
            const std::optional<uint64_t> bits = float_in(text, *format);
            return bits && put(operand.value, *bits);
        }
        const std::optional<int64_t> value = integer_in(text);
        return value && put_value(operand, *value);
    }

    bool take_target(const OperandLayout& operand, std::string_view text) {
        if (drop_prefix(text, "`(") && !drop_suffix(text, ")")) {
            return false;
        }
        const auto next = static_cast<int64_t>(offset_ + Word::bytes);
        if (const auto label = labels_.find(text); label != labels_.end()) {
            return put_value(operand, static_cast<int64_t>(label->second) - next);
        }
        const std::optional<int64_t> place = integer_in(text);
        return place && put_value(operand, *place - (operand.is_reversed ? 0 : next));
    }

    /// What is in the first brackets after `prefix`. It leaves the text that follows them.
    static std::optional<std::string_view> bracketed(std::string_view& text, std::string_view prefix) {
        if (!drop_prefix(text, prefix) || !drop_prefix(text, "[") || text.find(']') == std::string_view::npos) {
            return std::nullopt;
        }
        const std::string_view inside = text.substr(0, text.find(']'));
        text.remove_prefix(inside.size() + 1);
        return inside;
    }

    bool take_sum(const OperandLayout& operand, std::string_view sum) {
        std::optional<unsigned> base;
        std::optional<unsigned> uniform;
        std::optional<int64_t> offset;
        while (!sum.empty()) {
            std::string_view term = sum.substr(0, sum.find_first_of("+-", 1));
            sum.remove_prefix(term.size());
            drop_prefix(sum, "+");
            const bool has_width = !operand.register_width.empty() && drop_suffix(term, operand.register_width);
            if (const auto reg = register_in(term, Operand::Kind::reg);
                reg && !base && has_width != operand.register_width.empty()) {
                base = reg;
            } else if (const auto common = register_in(term, Operand::Kind::uniform);
                       common && !uniform && !has_width) {
                uniform = common;
            } else if (const auto number = integer_in(term); number && !offset && !has_width) {
                offset = number;
            } else {
                return false;
            }
        }
        const bool adds_uniform = operand.uniform && !operand.has_descriptor;
        return uniform.has_value() == adds_uniform && (!uniform || put(operand.uniform, *uniform)) &&
               (operand.number ? put(operand.number, base.value_or(zero_register)) : !base) &&
               (operand.value ? put_value(operand, offset.value_or(0)) : !offset);
    }

    bool take_address(const OperandLayout& operand, std::string_view& text) {
        if (operand.kind == Operand::Kind::constant) {
            const std::optional<int64_t> bank = integer_in(bracketed(text, "c").value_or(""));
            if (!bank || !put(operand.bank, *bank)) {
                return false;
            }
        } else if (operand.has_descriptor) {
            const std::optional<unsigned> descriptor =
                register_in(bracketed(text, "desc").value_or(""), Operand::Kind::uniform);
            if (!descriptor || !put(operand.uniform, *descriptor)) {
                return false;
            }
        }
        const std::optional<std::string_view> sum = bracketed(text, "");
        return sum && !sum->empty() && take_sum(operand, *sum);
    }

    bool take_register(const OperandLayout& operand, std::string_view& text) {
        std::string_view name = text.substr(0, text.find('.'));
        if (!operand.descriptor_name.empty()) {
            name = bracketed(text, operand.descriptor_name).value_or("");
        } else {
            text.remove_prefix(name.size());
        }
        const std::optional<unsigned> number = register_in(name, operand.kind);
        return number && put(operand.number, *number ^ (operand.is_reversed ? true_predicate : 0));
    }

    bool take(const OperandLayout& operand, std::string_view text) {
        switch (operand.kind) {
            case Operand::Kind::immediate: return take_immediate(operand, text);
            case Operand::Kind::target: return take_target(operand, text);
            case Operand::Kind::name: return take_choices(operand.suffixes, fmt::format(".{}", text));
            default: break;
        }
        const bool is_predicate = Operand{.kind = operand.kind}.is_predicate();
        if (!put(operand.negated, drop_prefix(text, "-") ? 1 : 0) ||
            !put(operand.inverted, drop_prefix(text, is_predicate ? "!" : "~") ? 1 : 0)) {
            return false;
        }
        const auto bars = std::ranges::count(text, '|');
        if (bars != (text.starts_with('|') ? 2 : 0) || !put(operand.absolute, bars / 2)) {
            return false;
        }
        const std::string plain = without_all(std::string(text), "|");
        std::string_view rest = plain;
        const bool is_memory = operand.kind == Operand::Kind::constant || operand.kind == Operand::Kind::address;
        return (is_memory ? take_address(operand, rest) : take_register(operand, rest)) &&
               take_choices(operand.suffixes, rest);
    }

    const Layout& layout_;
    uint64_t offset_;
    const Labels& labels_;
    Instruction instruction_;  // Only its modifiers.
    Word word_;
    Word settled_;
};

}  // namespace

Word encode(std::string_view text, uint64_t offset, const Labels& labels) {
    const Statement statement(text);
    const std::vector<const Layout*> layouts = layouts_named(statement.mnemonic);
    if (layouts.empty()) {
        bad_input(
            "{} is no instruction of sm_90a that assay knows; write mnemonics in capitals, or give the word in hex",
            in_quotes(statement.mnemonic));
    }
    std::optional<size_t> most_taken;
    for (const Layout* layout : layouts) {
        Attempt attempt(*layout, offset, labels);
        if (!attempt.take_modifiers(statement.modifiers)) {
            continue;
        }
        if (!attempt.take_guard(statement.guard)) {
            bad_input("{} cannot guard {}", in_quotes(statement.guard), statement.mnemonic);
        }
        size_t taken = 0;
        if (!attempt.take_operands(statement.operands, taken)) {
            most_taken = std::max(taken, most_taken.value_or(0));
        } else if (decode(attempt.word())) {
            return attempt.word();
        } else {
            bad_input(
                "the chip has no {}{} with these operands; it cannot negate both of a sum's first two, nor flush or "
                "saturate bf16",
                statement.mnemonic, statement.modifiers);
        }
    }
    if (!most_taken) {
        bad_input("{} has no form with the modifiers {}; give them in the order of a listing", statement.mnemonic,
                  in_quotes(statement.modifiers));
    }
    if (*most_taken == statement.operands.size()) {
        bad_input("{}{} needs more operands", statement.mnemonic, statement.modifiers);
    }
    bad_input("{}{} cannot have {} as operand {}", statement.mnemonic, statement.modifiers,
              in_quotes(statement.operands[*most_taken]), *most_taken + 1);
}

bool starts_with_mnemonic(std::string_view text) {
    return !layouts_named(Statement(text).mnemonic).empty();
}

}  // namespace assay::sass
