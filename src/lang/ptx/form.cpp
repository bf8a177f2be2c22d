#include "lang/ptx/form.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <functional>

#include "support/text.hpp"

namespace assay::ptx {
namespace {

/// One word of a row's syntax.
struct Slot {
    char order = 0;  // ':', '^', or 0 for any order
    bool optional = false;
    std::vector<std::string> choices;

    [[nodiscard]] bool accepts(std::string_view word) const { return std::ranges::count(choices, word) != 0; }
};

void add_choices(Slot& slot, std::string_view text) {
    for (const std::string_view choice : split(text, '|')) {
        if (choice.starts_with('$')) {
            add_choices(slot, modifier_set(choice));
        } else if (choice.starts_with("m64nN") || choice.starts_with("m64nI")) {
            for (unsigned n = 8; n <= 256; n += 8) {
                if (choice[4] == 'N' || n <= 24 || n % 16 == 0) {
                    slot.choices.push_back(fmt::format("m64n{}{}", n, choice.substr(5)));
                }
            }
        } else {
            slot.choices.emplace_back(choice);
        }
    }
}

/// The first slot is the opcode.
std::vector<Slot> slots_of(const TableRow& row) {
    std::vector<Slot> slots;
    for (std::string_view word : words(row.syntax)) {
        Slot& slot = slots.emplace_back();
        if (word.front() == ':' || word.front() == '^') {
            slot.order = word.front();
            word.remove_prefix(1);
        }
        slot.optional = word.ends_with('?');
        word.remove_suffix(slot.optional ? 1 : 0);
        add_choices(slot, word);
    }
    return slots;
}

const std::vector<std::reference_wrapper<const TableRow>>& all_rows() {
    static const auto rows = [] {
        std::vector<std::reference_wrapper<const TableRow>> all(instruction_table().begin(), instruction_table().end());
        all.insert(all.end(), unprobed_table().begin(), unprobed_table().end());
        all.insert(all.end(), hint_table().begin(), hint_table().end());
        return all;
    }();
    return rows;
}

bool has_opcode(const TableRow& row, std::string_view opcode) {
    const std::string_view opcodes = row.syntax.substr(0, row.syntax.find(' '));
    return opcodes.find(opcode) != std::string_view::npos && std::ranges::count(split(opcodes, '|'), opcode) != 0;
}

/// What a row makes of some words: the word in each slot, and how many found none.
struct Filling {
    std::vector<std::string_view> chosen;
    std::vector<std::string_view> strays;
    size_t missing = 0;

    [[nodiscard]] size_t faults() const { return strays.size() + missing; }
};

Filling fill(const std::vector<Slot>& slots, const std::vector<std::string_view>& given) {
    Filling filling{std::vector<std::string_view>(slots.size())};
    for (const std::string_view word : given) {
        std::string passed_orders;
        size_t index = 0;
        for (; index < slots.size(); ++index) {
            if (!filling.chosen[index].empty()) {
                continue;
            }
            const char order = slots[index].order;
            if (slots[index].accepts(word) && (order == 0 || passed_orders.find(order) == std::string::npos)) {
                break;
            }
            passed_orders += order;
        }
        (index < slots.size() ? filling.chosen[index] : filling.strays.emplace_back()) = word;
    }
    for (size_t index = 0; index < slots.size(); ++index) {
        filling.missing += filling.chosen[index].empty() && !slots[index].optional ? 1 : 0;
    }
    return filling;
}

unsigned vector_length(const Form& form) {
    const std::string_view modifier = form.which({"v2", "v4", "v8", "x1", "x2", "x4"});
    return modifier.empty() ? 1 : modifier[1] - '0';
}

unsigned tensor_rank(const Form& form) {
    return form.which({"1d", "2d", "3d", "4d", "5d"}).front() - '0';
}

unsigned fragment_length(const Form& form, char matrix, std::string_view type) {
    if (form.family() == Family::wmma && type == "f16" && matrix != 'C') {
        return 8;  // Whatever the shape, with elements repeated.
    }
    const auto [m, n, k] = form.shape();
    unsigned elements = m * n;
    if (matrix != 'C') {
        elements = matrix == 'A' ? m * k / (form.is_sparse() ? 2 : 1) : k * n;
    }
    const bool four_products_a_warp = form.family() == Family::mma && m == 8 && form.types[1] == "f16";
    const unsigned threads = form.family() == Family::wgmma ? 128 : (four_products_a_warp ? 8 : 32);
    return elements * type_bits(type) / threads / std::max(32U, type_bits(type));
}

ValueType fragment_register(std::string_view type) {
    if (type_bits(type) >= 32) {
        return *find_type(type);
    }
    return find_type(fmt::format("{}x{}", type, 32 / type_bits(type))).value_or(ValueType::b32);
}

OperandRule operand_rule(const Form& form, std::string_view word) {
    const auto take_ending = [&word](std::string_view ending) {
        const bool found = word.ends_with(ending);
        word.remove_suffix(found ? ending.size() : 0);
        return found;
    };
    const std::string_view marks = word.substr(0, word.find_first_not_of(">+_#!~&.-*"));
    const auto marked = [marks](char mark) { return marks.find(mark) != std::string_view::npos; };
    word.remove_prefix(marks.size());

    OperandRule rule{.read = !marked('>'),
                     .written = marked('>') || marked('+'),
                     .optional = take_ending("?"),
                     .constant_only = marked('#'),
                     .may_be_sink = marked('_'),
                     .may_be_inverted = marked('!'),
                     .may_be_negated = marked('-'),
                     .may_be_wider = marked('~'),
                     .may_be_symbol = marked('&'),
                     .may_have_selector = marked('.'),
                     .may_have_predicate = take_ending("|pred")};
    if (word == "[box]") {
        rule.shape = OperandRule::Shape::box;
        rule.length = tensor_rank(form);
        return rule;
    }
    if (word.starts_with('[') || word == "label") {
        rule.shape = word == "label" ? OperandRule::Shape::label : OperandRule::Shape::address;
        rule.space = find_space(word.substr(1, word.size() - 2)).value_or(space_of(form));
        return rule;
    }
    const char length = word.starts_with('{') ? word[1] : '\0';
    word.remove_prefix(length == 0 ? 0 : 3);
    const std::string_view type = std::isdigit(word.front()) != 0 ? form.types.at(word.front() - '0') : word;
    if (std::isupper(length) != 0) {
        rule.length = fragment_length(form, length, type);
        rule.type = fragment_register(type);
    } else {
        rule.type = *find_type(type);
        if (length != 0) {
            rule.length = length == 'v' ? vector_length(form) : (length == 'o' ? tensor_rank(form) - 2 : length - '0');
        }
    }
    if (marked('*')) {
        rule.type = *find_type(info(rule.type).kind, 2 * info(rule.type).bits);
    }
    rule.shape = length == 0 ? OperandRule::Shape::scalar : OperandRule::Shape::vector;
    return rule;
}

Form make_form(const TableRow& row, const std::vector<Slot>& slots, const std::vector<std::string_view>& chosen) {
    Form form{.row = &row, .name = std::string(chosen[0]), .opcode = std::string(chosen[0])};
    for (size_t index = 1; index < slots.size(); ++index) {
        if (!chosen[index].empty()) {
            form.name.append(".").append(chosen[index]);
            (slots[index].order == ':' ? form.types : form.modifiers).emplace_back(chosen[index]);
        }
    }
    for (const std::string_view word : words(row.operands)) {
        form.operands.push_back(operand_rule(form, word));
    }
    if (row.family == Family::compare) {
        form.operands.back().optional = false;
        form.operands.resize(form.which({"and", "or", "xor"}).empty() ? 3 : 4);
    }
    if (form.opcode.starts_with("dp") && form.type(1) == ValueType::s32) {
        form.operands.front().type = form.operands.back().type = ValueType::s32;
    }
    return form;
}

/// As the manual writes it, such as "add{.rn|.rz}.f32".
std::string describe(std::string_view opcode, const std::vector<Slot>& slots) {
    constexpr size_t longest_list = 14;
    std::string text(opcode);
    for (const Slot& slot : std::span(slots).subspan(1)) {
        const std::span shown = std::span(slot.choices).first(std::min(slot.choices.size(), longest_list));
        const std::string choices =
            fmt::format(".{}{}", fmt::join(shown, "|."), shown.size() < slot.choices.size() ? "|..." : "");
        if (slot.optional) {
            text += "{" + choices + "}";
        } else {
            text += shown.size() > 1 ? "(" + choices + ")" : choices;
        }
    }
    return text;
}

}  // namespace

bool Form::has(std::string_view modifier) const {
    return std::ranges::find(modifiers, modifier) != modifiers.end();
}

std::string_view Form::which(std::initializer_list<std::string_view> choices) const {
    for (const std::string_view choice : choices) {
        if (has(choice)) {
            return choice;
        }
    }
    return {};
}

ValueType Form::type(size_t position) const {
    return find_type(types.at(position)).value();
}

MatrixShape Form::shape() const {
    MatrixShape result;
    for (const std::string& modifier : modifiers) {
        // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the table has vouched for the modifiers.
        if (std::sscanf(modifier.c_str(), "m%un%uk%u", &result.m, &result.n, &result.k) == 3) {
            break;
        }
    }
    return result;
}

Space space_of(const Form& form) {
    for (const std::string& modifier : form.modifiers) {
        if (const std::optional<Space> space = find_space(modifier)) {
            return *space;
        }
    }
    return Space::generic;
}

std::string name_without_hints(const Form& form) {
    static const std::vector<std::string_view> hints =
        words("weak volatile relaxed acquire release acq_rel sc cta cluster gpu sys ca cg cs lu cv nc wb wt uni");
    const bool takes_hints = !is_per_thread(form.family()) && form.family() != Family::warp &&
                             form.family() != Family::cluster && form.opcode != "membar" && form.opcode != "fence";
    std::string name;
    for (const std::string_view word : split(form.name, '.')) {
        if (!takes_hints ||
            (std::ranges::count(hints, word) == 0 && !word.starts_with("L1::") && !word.starts_with("L2::"))) {
            name.append(name.empty() ? "" : ".").append(word == "shared::cta" ? "shared" : word);
        }
    }
    return name;
}

unsigned type_bits(std::string_view type) {
    const std::optional<ValueType> known = find_type(type);
    return known ? info(*known).bits : type.back() - '0';
}

std::vector<Form> find_forms(std::string_view instruction) {
    const std::vector<std::string_view> given = split(instruction, '.');
    std::vector<Form> forms;
    for (const TableRow& row : all_rows()) {
        if (has_opcode(row, given.front())) {
            const std::vector<Slot> slots = slots_of(row);
            if (const Filling filling = fill(slots, given); filling.faults() == 0) {
                forms.push_back(make_form(row, slots, filling.chosen));
            }
        }
    }
    return forms;
}

std::vector<Form> all_forms(const TableRow& row) {
    const std::vector<Slot> slots = slots_of(row);
    std::vector<std::vector<std::string_view>> choices = {{}};
    for (const Slot& slot : slots) {
        std::vector<std::vector<std::string_view>> longer;
        for (const std::vector<std::string_view>& start : choices) {
            if (slot.optional) {
                longer.emplace_back(start).emplace_back();
            }
            for (const std::string& choice : slot.choices) {
                longer.emplace_back(start).emplace_back(choice);
            }
        }
        choices = std::move(longer);
    }
    std::vector<Form> forms;
    forms.reserve(choices.size());
    for (const std::vector<std::string_view>& chosen : choices) {
        forms.push_back(make_form(row, slots, chosen));
    }
    return forms;
}

std::string explain_unknown(std::string_view instruction) {
    const std::vector<std::string_view> given = split(instruction, '.');
    std::vector<std::string> opcodes;
    std::string nearest_syntax;
    std::string complaint;
    size_t fewest_faults = SIZE_MAX;
    for (const TableRow& row : all_rows()) {
        const std::vector<Slot> slots = slots_of(row);
        if (row.family == Family::driver) {
            continue;
        }
        opcodes.insert(opcodes.end(), slots[0].choices.begin(), slots[0].choices.end());
        if (!has_opcode(row, given.front())) {
            continue;
        }
        const Filling filling = fill(slots, given);
        // A form of the wrong type is further off than one with a wrong modifier.
        const auto is_type = [](std::string_view word) { return find_type(word).has_value(); };
        const size_t faults = filling.faults() + 2 * std::ranges::count_if(filling.strays, is_type);
        if (faults < fewest_faults) {
            fewest_faults = faults;
            nearest_syntax = describe(given.front(), slots);
            complaint = filling.strays.empty()
                            ? "a modifier or type is missing from"
                            : fmt::format("unknown modifier {} in", in_quotes(fmt::format(".{}", filling.strays[0])));
        }
    }
    if (!nearest_syntax.empty()) {
        return fmt::format("{} instruction {}; the nearest known form is {}", complaint, in_quotes(instruction),
                           nearest_syntax);
    }
    const std::string guess = closest(given.front(), opcodes);
    return fmt::format("unknown instruction {}{}", in_quotes(instruction),
                       guess.empty() ? "" : fmt::format("; the nearest known is '{}'", guess));
}

}  // namespace assay::ptx
