#include "lang/amdgpu/instruction.hpp"

#include <algorithm>
#include <charconv>

#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::amdgpu {
namespace {

using Kind = Operand::Kind;

std::optional<int64_t> integer_in(std::string_view text) {
    const bool is_negative = text.starts_with('-');
    text.remove_prefix(is_negative ? 1 : 0);
    const bool is_hex = text.starts_with("0x");
    text.remove_prefix(is_hex ? 2 : 0);
    const std::optional<uint64_t> value = whole_number(text, is_hex ? 16 : 10);
    if (!value) {
        return std::nullopt;
    }
    return static_cast<int64_t>(is_negative ? 0 - *value : *value);
}

bool unwrap(std::string_view& text, std::string_view start, char end) {
    if (text.size() <= start.size() || !text.starts_with(start) || !text.ends_with(end)) {
        return false;
    }
    text = trim(text.substr(start.size(), text.size() - start.size() - 1));
    return true;
}

/// "5", "[4:7]" or "[4]", within `limit` registers from `base`.
bool read_range(std::string_view text, unsigned base, unsigned limit, Operand& operand) {
    unwrap(text, "[", ']');
    const std::vector<std::string_view> ends = split(text, ':');
    const std::optional<int64_t> first = integer_in(trim(ends.front()));
    const std::optional<int64_t> last = integer_in(trim(ends.back()));
    if (!first || !last || *first < 0 || *first > *last || *last >= limit) {
        return false;
    }
    operand.number = base + static_cast<unsigned>(*first);
    operand.count = static_cast<unsigned>(*last - *first + 1);
    return true;
}

Kind read_register(std::string_view text, Operand& operand) {
    using namespace scalar;
    static const std::map<std::string_view, std::pair<unsigned, unsigned>> named = {
        {"vcc", {vcc, 2}},
        {"vcc_lo", {vcc, 1}},
        {"vcc_hi", {vcc + 1, 1}},
        {"exec", {exec, 2}},
        {"exec_lo", {exec, 1}},
        {"exec_hi", {exec + 1, 1}},
        {"m0", {m0, 1}},
        {"null", {null, 1}},
        {"scc", {scc, 1}},
        {"src_scc", {scc, 1}},
        {"src_shared_base", {shared_base, 2}},
        {"src_private_base", {private_base, 2}}};
    if (const auto found = named.find(text); found != named.end()) {
        std::tie(operand.number, operand.count) = found->second;
        return Kind::scalar;
    }
    if (text.ends_with(".l") || text.ends_with(".h")) {
        operand.half = text.ends_with('l') ? Operand::Half::low : Operand::Half::high;
        text.remove_suffix(2);
    }
    if (text.starts_with('v') && read_range(text.substr(1), 0, 256, operand)) {
        return Kind::vector;
    }
    const bool is_scalar = (text.starts_with('s') && read_range(text.substr(1), 0, vcc, operand)) ||
                           (text.starts_with("ttmp") && read_range(text.substr(4), ttmp0, m0 - ttmp0, operand));
    return is_scalar ? Kind::scalar : (text == "off" ? Kind::off : Kind::other);
}

/// The pieces between those separators that are not in brackets.
std::vector<std::string_view> outer_pieces(std::string_view text, std::string_view separators) {
    std::vector<std::string_view> pieces;
    int depth = 0;
    for (size_t start = 0, index = 0; index <= text.size(); ++index) {
        if (index == text.size() || (depth <= 0 && separators.find(text[index]) != std::string_view::npos)) {
            if (const std::string_view piece = trim(text.substr(start, index - start)); !piece.empty()) {
                pieces.push_back(piece);
            }
            start = index + 1;
        } else {
            depth +=
                (text[index] == '(' || text[index] == '[' ? 1 : 0) - (text[index] == ')' || text[index] == ']' ? 1 : 0);
        }
    }
    return pieces;
}

bool is_mnemonic(std::string_view word) {
    constexpr std::string_view prefixes[] = {"v_",      "s_",       "ds_",    "global_", "flat_", "scratch_",
                                             "buffer_", "tbuffer_", "image_", "lds_",    "exp"};
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) {
        return prefix == "exp" ? word == "exp" || word == "export" : word.starts_with(prefix);
    });
}

}  // namespace

std::string_view Instruction::text_of(std::string_view modifier) const {
    const auto found = modifiers.find(modifier);
    return found == modifiers.end() ? std::string_view() : found->second;
}

int64_t Instruction::number_of(std::string_view modifier, int64_t otherwise, size_t item) const {
    std::string_view text = text_of(modifier);
    unwrap(text, "[", ']');
    const std::vector<std::string_view> items = split(text, ',');
    return item < items.size() ? integer_in(trim(items[item])).value_or(otherwise) : otherwise;
}

bool Instruction::is_named(std::string_view part) const {
    return std::ranges::count(split(name, '_'), part) != 0;
}

const Operand& Instruction::operand(size_t index) const {
    if (index >= operands.size()) {
        unsupported("the model lacks this form");
    }
    return operands[index];
}

Operand parse_operand(std::string_view text) {
    Operand operand;
    if (const std::optional<int64_t> value = integer_in(text)) {
        return {.kind = Kind::integer, .integer = *value, .is_hex = text.starts_with("0x")};
    }
    if (const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), operand.real);
        failure == std::errc() && end == text.data() + text.size()) {
        operand.kind = Kind::real;
        return operand;
    }
    const bool has_minus = text.starts_with('-');
    text.remove_prefix(has_minus ? 1 : 0);
    const bool is_negated = has_minus || unwrap(text, "neg(", ')');
    const bool is_absolute = unwrap(text, "|", '|') || unwrap(text, "abs(", ')');
    const bool is_sign_extended = unwrap(text, "sext(", ')');
    if (!is_negated && !is_absolute && !is_sign_extended) {
        operand.kind = read_register(text, operand);
        return operand;
    }
    constexpr size_t longest_bytes = 64;  // It also bounds the recursion.
    operand = text.size() > longest_bytes ? Operand() : parse_operand(text);
    operand.is_negated = is_negated;
    operand.is_absolute = is_absolute;
    operand.is_sign_extended = is_sign_extended;
    return operand;
}

std::optional<Instruction> parse_instruction(std::string_view text) {
    text = trim(text);
    const size_t pair_mark = text.find("::");
    const std::string_view own = text.substr(0, pair_mark);
    Instruction instruction{lower_case(own.substr(0, own.find_first_of(" \t")))};
    if (!is_mnemonic(instruction.name)) {
        return std::nullopt;
    }
    const std::string_view rest = own.substr(instruction.name.size());
    for (const std::string_view suffix : {"_e64_dpp", "_e32", "_e64", "_dpp", "_sdwa"}) {
        if (instruction.encoding.empty() && instruction.name.ends_with(suffix)) {
            instruction.encoding = suffix.substr(1);
            instruction.name.resize(instruction.name.size() - suffix.size());
        }
    }
    for (const std::string_view piece : outer_pieces(rest, ",")) {
        const std::vector<std::string_view> parts = outer_pieces(piece, " \t");
        instruction.operands.push_back(parse_operand(parts.front()));
        for (const std::string_view part : std::span(parts).subspan(1)) {
            if (const Operand operand = parse_operand(part); operand.is_register()) {
                instruction.operands.push_back(operand);  // LLVM needs no comma.
                continue;
            }
            const size_t colon = std::min(part.find(':'), part.size());
            instruction.modifiers[std::string(part.substr(0, colon))] = part.substr(std::min(colon + 1, part.size()));
        }
    }
    if (pair_mark != std::string_view::npos) {
        const std::string_view second = text.substr(pair_mark + 2);
        if (std::optional<Instruction> partner = parse_instruction(second.substr(0, second.find("::")))) {
            instruction.partner.push_back(std::move(*partner));
        }
    }
    return instruction;
}

}  // namespace assay::amdgpu
