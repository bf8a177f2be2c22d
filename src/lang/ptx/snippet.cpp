#include "lang/ptx/snippet.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "lang/ptx/special_registers.hpp"
#include "number/columns.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::ptx {
namespace {

constexpr size_t most_operands = 1024;

/// How a snippet uses one register, in the order of its text.
struct Usage {
    bool read_before_written = false;
    bool written = false;
    bool surely_written = false;
    bool read_since_written = false;
    size_t first_read = 0;
    size_t last_write = 0;
    std::optional<ValueType> input_type;
    std::optional<ValueType> output_type;
};

bool is_typed(std::optional<ValueType> type) {
    return type && info(*type).kind != ValueKind::untyped;
}

std::vector<Usage> find_usage(const Body& body) {
    std::vector<Usage> usage(body.registers.size());
    size_t clock = 0;
    const auto read = [&](const Value& value) {
        if (value.kind != Value::Kind::reg || !value.read) {
            return;
        }
        Usage& use = usage[value.index];
        if (!use.written && !std::exchange(use.read_before_written, true)) {
            use.first_read = ++clock;
        }
        if (!use.written && !is_typed(use.input_type)) {
            use.input_type = value.type;
        }
        use.read_since_written = true;
    };
    for (const Operation& operation : body.operations) {
        if (operation.guard) {
            read(*operation.guard);
        }
        for (const Operand& operand : operation.operands) {
            std::ranges::for_each(operand, read);
        }
        if (operation.cache_policy) {
            read(*operation.cache_policy);
        }
        for (const Operand& operand : operation.operands) {
            for (const Value& value : operand) {
                if (value.kind == Value::Kind::reg && value.written) {
                    Usage& use = usage[value.index];
                    use.surely_written = use.written ? use.surely_written : !operation.guard;
                    use.written = true;
                    use.read_since_written = false;
                    use.last_write = ++clock;
                    use.output_type = value.type;
                }
            }
        }
    }
    return usage;
}

/// A declared type wins. A register that is wider than its instruction's type keeps only an integer's signedness.
ValueType column_type(const Register& reg, std::optional<ValueType> used) {
    if (is_typed(reg.declared_type)) {
        return *reg.declared_type;
    }
    if (used && info(*used).bits == reg.bits) {
        return *used;
    }
    const bool keeps_kind = used && info(*used).kind != ValueKind::floating;
    return find_type(keeps_kind ? info(*used).kind : ValueKind::untyped, reg.bits).value_or(ValueType::pred);
}

/// Of an entry NAME or NAME:TYPE.
std::string register_name(const std::string& entry) {
    return entry.substr(0, entry.find(':'));
}

class OperandFinder {
public:
    explicit OperandFinder(const ParsedSnippet& snippet)
        : snippet_(snippet), registers_(snippet.body.registers), usage_(find_usage(snippet.body)) {
        for (size_t index = 0; index < registers_.size(); ++index) {
            if (registers_[index].in_outer_scope) {
                by_name_.emplace(registers_[index].name, index);
            }
        }
    }

    [[nodiscard]] std::vector<Column> inputs(const std::optional<std::vector<std::string>>& names) const {
        const auto is_input = [](const Usage& use) { return use.read_before_written; };
        return names ? named(*names, "--in", &Usage::input_type)
                     : columns(inferred(is_input, &Usage::first_read), &Usage::input_type);
    }

    [[nodiscard]] std::vector<Column> outputs(const std::optional<std::vector<std::string>>& names) const {
        const auto is_output = [](const Usage& use) { return use.written && !use.read_since_written; };
        return names ? named(*names, "--out", &Usage::output_type)
                     : columns(inferred(is_output, &Usage::last_write), &Usage::output_type);
    }

    [[nodiscard]] std::vector<size_t> zeroed(bool order_is_unknown) const {
        std::vector<size_t> result;
        for (const auto& [name, index] : by_name_) {
            const bool needs_zero =
                order_is_unknown || usage_[index].read_before_written || !usage_[index].surely_written;
            if (needs_zero && !registers_[index].is_half_of_128 && !find_column(snippet_.inputs, name)) {
                result.push_back(index);
            }
        }
        return result;
    }

private:
    template <typename Test>
    [[nodiscard]] std::vector<size_t> inferred(Test test, size_t Usage::*order) const {
        std::vector<size_t> indices;
        for (const auto& entry : by_name_) {
            if (test(usage_[entry.second])) {
                indices.push_back(entry.second);
            }
        }
        std::ranges::sort(indices, {}, [&](size_t index) { return usage_[index].*order; });
        return indices;
    }

    [[nodiscard]] std::vector<Column> named(const std::vector<std::string>& names, std::string_view flag,
                                            std::optional<ValueType> Usage::*preferred) const {
        std::vector<size_t> indices;
        std::set<std::string> seen;
        for (const std::string& entry : names) {
            const std::string name = register_name(entry);
            const auto found = by_name_.find(name);
            if (found == by_name_.end()) {
                bad_input("{} names {}, but {} has no such register outside braces; check the spelling", flag,
                          in_quotes(name), snippet_.source.name);
            }
            if (!seen.insert(name).second) {
                bad_input("{} names {} twice; name it once", flag, in_quotes(name));
            }
            indices.push_back(found->second);
        }
        std::vector<Column> result = columns(indices, preferred);
        for (size_t index = 0; index < names.size(); ++index) {
            if (names[index] != result[index].name) {
                retype(result[index], names[index].substr(result[index].name.size() + 1), flag);
            }
        }
        return result;
    }

    [[nodiscard]] std::vector<Column> columns(const std::vector<size_t>& indices,
                                              std::optional<ValueType> Usage::*preferred) const {
        if (indices.size() > most_operands) {
            bad_input("{} has {} inputs or outputs, over the limit of {}; choose fewer with --in and --out",
                      snippet_.source.name, with_commas(indices.size()), with_commas(most_operands));
        }
        std::vector<Column> result;
        for (const size_t index : indices) {
            const Register& reg = registers_[index];
            const Usage& use = usage_[index];
            if (reg.is_half_of_128) {
                snippet_.source.fail(reg.place, "an input or output has at most 64 bits; split this one with mov");
            }
            const std::optional<ValueType> other = use.output_type ? use.output_type : use.input_type;
            result.push_back({reg.name, column_type(reg, use.*preferred ? use.*preferred : other)});
        }
        return result;
    }

    const ParsedSnippet& snippet_;
    const std::vector<Register>& registers_;
    std::vector<Usage> usage_;
    std::map<std::string, size_t> by_name_;
};

bool stays_in_thread(const Operation& operation) {
    if (!operation.form) {
        return false;
    }
    const auto is_symbol = [](const Value& value) {
        return value.kind == Value::Kind::special || value.kind == Value::Kind::variable;
    };
    const auto has_symbol = [&](const Operand& operand) { return std::ranges::any_of(operand, is_symbol); };
    return (is_per_thread(operation.form->family()) || operation.form->family() == Family::control) &&
           std::ranges::none_of(operation.operands, has_symbol);
}

bool has_wrapper_name(std::string_view text) {
    for (size_t at = text.find('_', 1); at != std::string_view::npos; at = text.find('_', at + 1)) {
        const bool starts_name = at == 1 || std::string_view(" ,@!-[{|(").find(text[at - 2]) != std::string_view::npos;
        if (starts_name && (text[at - 1] == '%' || text[at - 1] == '$')) {
            return true;
        }
    }
    return false;
}

/// An undeclared input such as %laneId or %sm_count is meant to be a special register. One such as %r1 or %src is not.
void refuse_unknown_special_registers(const ParsedSnippet& snippet) {
    constexpr size_t longest_plain_stem = 4;
    const std::vector<Register>& registers = snippet.body.registers;
    const bool declares =
        std::ranges::any_of(registers, [](const Register& reg) { return reg.declared_type.has_value(); });
    for (const Register& reg : registers) {
        const bool is_long = reg.name.starts_with('%') && reg.name.find_last_not_of("0123456789") >= longest_plain_stem;
        if (!is_long || reg.declared_type || !find_column(snippet.inputs, reg.name)) {
            continue;
        }
        const std::string guess = closest_special_register(reg.name);
        if (declares || !guess.empty() || reg.name.find('_') != std::string::npos) {
            snippet.source.fail(
                reg.place,
                fmt::format("assay knows no special register {}{}; if it is an input, declare it or name it in --in",
                            in_quotes(reg.name), guess.empty() ? "" : ", only " + guess),
                ErrorKind::unsupported);
        }
    }
}

}  // namespace

void retype(Column& column, std::string_view type_name, std::string_view flag) {
    const std::optional<ValueType> type = find_type(type_name);
    if (!type || info(*type).bits != info(column.type).bits) {
        bad_input("{} gives {} the type {}; choose a PTX type of {}, such as {}", flag, in_quotes(column.name),
                  in_quotes(type_name), counted(info(column.type).bits, "bit"), info(column.type).name);
    }
    column.type = *type;
}

ParsedSnippet parse_snippet(Source source, const SnippetOptions& options) {
    ParsedSnippet snippet{{Isa::ptx, std::move(source)}};
    snippet.statements = parse_statements(snippet.source);
    for (const Statement& statement : snippet.statements) {
        if (has_wrapper_name(statement.text)) {
            snippet.source.fail(statement.place, "names that start with %_ or $_ are the wrapper's; choose another");
        }
    }

    ResolveOptions resolving{.infer_registers = true, .keep_unknown_instructions = options.inputs && options.outputs};
    for (const auto& names : {options.inputs, options.outputs}) {
        if (names) {
            std::ranges::transform(*names, std::back_inserter(resolving.wanted_registers), register_name);
        }
    }
    snippet.body = resolve(snippet.source, snippet.statements, {}, resolving);
    const std::vector<Operation>& operations = snippet.body.operations;
    if (operations.empty()) {
        bad_input("{} has no instruction; write one such as 'add.f32 d, a, b'", options.name);
    }
    const auto is_unknown = [](const Operation& operation) { return !operation.form; };
    const auto is_control = [](const Operation& operation) {
        return operation.form && operation.form->family() == Family::control;
    };
    snippet.is_per_thread = snippet.body.variables.empty() && std::ranges::all_of(operations, stays_in_thread);
    snippet.instructions = operations.size();
    snippet.has_branches = std::ranges::any_of(operations, is_control);

    const OperandFinder finder(snippet);
    snippet.inputs = finder.inputs(options.inputs);
    if (!options.inputs) {
        refuse_unknown_special_registers(snippet);
    }
    snippet.outputs = finder.outputs(options.outputs);
    snippet.zeroed_registers = finder.zeroed(snippet.has_branches || std::ranges::any_of(operations, is_unknown));
    return snippet;
}

}  // namespace assay::ptx
