#include "lang/ptx/body.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "lang/ptx/operation_rules.hpp"
#include "lang/ptx/scopes.hpp"
#include "lang/ptx/special_registers.hpp"
#include "support/loading_limit.hpp"
#include "support/text.hpp"

namespace assay::ptx {
namespace {

using Shape = OperandRule::Shape;

constexpr std::string_view policy_modifier = ".L2::cache_hint";

std::string describe_width(unsigned bits) {
    return bits == 1 ? "a predicate" : fmt::format("{} bits wide", bits);
}

/// Whether a register declared as one type may be used as another.
bool kinds_agree(ValueType declared, ValueType used) {
    const auto is_float = [](ValueType type) { return info(type).kind == ValueKind::floating; };
    if (info(declared).kind == ValueKind::untyped || info(used).kind == ValueKind::untyped) {
        return true;
    }
    return is_float(declared) || is_float(used) ? declared == used : true;
}

class Resolver {
public:
    Resolver(const Source& source, const ResolveOptions& options)
        : source_(source), options_(options), scopes_(source, body_) {}

    Body run(std::span<const Statement> statements, std::span<const Variable> outer_variables) {
        for (const Variable& variable : outer_variables) {
            scopes_.declare(variable);
        }
        if (!outer_variables.empty()) {
            scopes_.open();
        }
        const std::vector<Pending> instructions = declare_names(statements);
        std::vector<std::pair<Pending, Misfit>> unknown;
        for (const Pending& pending : instructions) {
            LoadingLimit::check("the PTX reader");
            scopes_.enter(pending.scope, body_.operations.size());
            try {
                body_.operations.push_back(operation(*pending.statement));
            } catch (Misfit& misfit) {
                if (!options_.keep_unknown_instructions) {
                    reject(*pending.statement, misfit);
                }
                body_.operations.push_back({.place = pending.statement->place});
                unknown.emplace_back(pending, std::move(misfit));
            }
        }
        for (const auto& [pending, misfit] : unknown) {
            scopes_.enter(pending.scope);
            const Statement& statement = *pending.statement;
            if (!all_declared(statement.arguments) || (statement.guard && !all_declared({&*statement.guard, 1}))) {
                reject(statement, misfit);
            }
        }
        scopes_.enter(0);
        for (const std::string& name : options_.wanted_registers) {
            scopes_.find(name);
        }
        return std::move(body_);
    }

private:
    struct Pending {
        const Statement* statement;
        size_t scope;
    };

    /// A label counts in its whole scope, and so do the declarations outside a snippet's braces.
    std::vector<Pending> declare_names(std::span<const Statement> statements) {
        std::vector<Pending> instructions;
        for (const Statement& statement : statements) {
            switch (statement.kind) {
                case Statement::Kind::instruction: instructions.push_back({&statement, scopes_.current()}); break;
                case Statement::Kind::label:
                case Statement::Kind::branch_targets: scopes_.add_label(statement, instructions.size()); break;
                case Statement::Kind::open_scope: scopes_.open(); break;
                case Statement::Kind::close_scope: scopes_.close(); break;
                case Statement::Kind::pragma: break;
                case Statement::Kind::declaration:
                    for (const Variable& variable : statement.variables) {
                        const bool is_hoisted =
                            statement.is_seen_everywhere || (options_.infer_registers && scopes_.current() == 0);
                        scopes_.declare(variable, is_hoisted ? 0 : instructions.size());
                    }
            }
        }
        return instructions;
    }

    [[noreturn]] void reject(const Statement& statement, const Misfit& misfit) {
        if (!misfit.message.empty()) {
            source_.fail(misfit.place, misfit.message, misfit.kind);
        }
        const std::string_view remedy = options_.infer_registers
                                            ? "If a GPU has it, declare its registers with .reg and name --in and --out"
                                            : "The model lacks it; if a GPU has it, choose one with -d cuda";
        source_.fail(statement.place, fmt::format("{}. {}", explain_unknown(statement.name), remedy),
                     ErrorKind::unsupported);
    }

    bool all_declared(std::span<const Argument> arguments) {
        return std::ranges::all_of(arguments, [this](const Argument& argument) {
            const std::string stem = argument.name.substr(0, argument.name.find('.'));
            const std::optional<Value> found = scopes_.find(stem);
            const bool has_width =
                found && (found->kind != Value::Kind::reg || body_.registers[found->index].bits != 0);
            const bool known = has_width || stem.empty() || stem == "_" || find_special_register(stem) ||
                               !scopes_.vector_elements(stem).empty();
            return known && all_declared(argument.elements);
        });
    }

    const std::vector<std::shared_ptr<const Form>>& forms(const std::string& instruction) {
        const auto [entry, added] = known_forms_.try_emplace(instruction);
        if (added) {
            for (Form& form : find_forms(instruction)) {
                entry->second.push_back(std::make_shared<const Form>(std::move(form)));
            }
        }
        return entry->second;
    }

    /// Why the arguments cannot be those of the form, judging by their number and shapes.
    std::optional<Misfit> misfit(const Statement& statement, const Form& form) {
        const size_t most = form.operands.size();
        const size_t fewest = most - std::ranges::count(form.operands, true, &OperandRule::optional);
        const size_t given = statement.arguments.size();
        if (given < fewest || given > most) {
            return Misfit{statement.place, fmt::format("{} takes {}{}, with commas between them; found {}", form.name,
                                                       fewest < most ? fmt::format("{} or ", fewest) : "",
                                                       counted(most, "operand"), given)};
        }
        for (size_t index = 0; index < given; ++index) {
            const Argument& argument = statement.arguments[index];
            const OperandRule& rule = form.operands[index];
            const bool is_element = argument.kind == Argument::Kind::element;
            const bool is_simple =
                argument.kind == Argument::Kind::literal || (is_element && rule.may_be_symbol) ||
                (argument.kind == Argument::Kind::name && scopes_.vector_elements(argument.name).empty());
            std::string wanted;
            if (rule.shape == Shape::address) {
                const bool is_address = is_element
                                            ? form.opcode == "ld" || form.opcode == "st" || form.opcode == "ldu"
                                            : argument.kind == Argument::Kind::address && argument.elements.empty();
                wanted = is_address ? "" : "an address in [ ]";
            } else if (rule.shape == Shape::box) {
                const bool is_box = argument.kind == Argument::Kind::address && argument.elements.size() == 1 &&
                                    elements_of(argument.elements.front()).size() == rule.length;
                wanted = is_box ? ""
                                : fmt::format("a tensor map and {}, as in [map, {{x, y}}]",
                                              counted(rule.length, "coordinate"));
            } else if (rule.shape == Shape::vector) {
                wanted =
                    elements_of(argument).size() == rule.length ? "" : counted(rule.length, "register") + " in { }";
            } else if (!is_simple && !(argument.kind == Argument::Kind::pair && rule.may_have_predicate)) {
                wanted = rule.shape == Shape::label ? "a label" : "one register or constant";
            } else if (form.opcode == "cp" && rule.type == ValueType::pred && !is_predicate(argument)) {
                wanted = "a size or a predicate";
            }
            if (!wanted.empty()) {
                const bool is_valid_ptx =
                    form.opcode == "mov" && argument.kind == Argument::Kind::vector && argument.elements.size() == 1;
                return Misfit{argument.place, fmt::format("operand {} of {} must be {}", index + 1, form.name, wanted),
                              is_valid_ptx ? ErrorKind::unsupported : ErrorKind::bad_input};
            }
        }
        return std::nullopt;
    }

    bool is_predicate(const Argument& argument) {
        const std::optional<Value> found = scopes_.find(argument.name);
        return found && found->kind == Value::Kind::reg && body_.registers[found->index].bits == 1;
    }

    std::vector<Argument> elements_of(const Argument& argument) {
        if (argument.kind == Argument::Kind::vector) {
            return argument.elements;
        }
        std::vector<Argument> elements;
        for (std::string& name : scopes_.vector_elements(argument.name)) {
            elements.push_back({.place = argument.place, .name = std::move(name)});
        }
        return elements.empty() ? std::vector{argument} : elements;
    }

    Operation operation(const Statement& statement) {
        const size_t at = statement.name.find(policy_modifier);
        if (at == std::string::npos || statement.arguments.empty()) {
            return plain_operation(statement);
        }
        Statement plain = statement;
        plain.name.erase(at, policy_modifier.size());
        plain.arguments.pop_back();
        Operation result = plain_operation(plain);
        require(takes_cache_policy(*result.form), statement.place, result.form->name + " takes no .L2::cache_hint");
        result.cache_policy = value(statement.arguments.back(), {.type = ValueType::u64});
        require(result.cache_policy->kind != Value::Kind::variable, statement.place, "a variable is no cache policy");
        return result;
    }

    Operation plain_operation(const Statement& statement) {
        Operation result{.place = statement.place};
        std::optional<Misfit> nearest;
        for (const std::shared_ptr<const Form>& form : forms(statement.name)) {
            std::optional<Misfit> why_not = misfit(statement, *form);
            if (!why_not) {
                result.form = form;
                break;
            }
            if (!nearest || why_not->place.column > nearest->place.column) {
                nearest = std::move(why_not);
            }
        }
        if (!result.form) {
            throw nearest.value_or(Misfit{statement.place});
        }
        if (statement.guard) {
            result.guard = value(*statement.guard, {.type = ValueType::pred, .may_be_inverted = true});
        }
        for (size_t index = 0; index < statement.arguments.size(); ++index) {
            const Argument& argument = statement.arguments[index];
            const OperandRule& rule = result.form->operands[index];
            if (rule.shape == Shape::label) {
                result.targets = scopes_.targets(argument, result.form->opcode == "brx");
            } else {
                result.operands.push_back(operand(argument, rule, *result.form));
            }
        }
        require_constant_in_range(result);
        require_fitting_variables(result, body_.variables);
        return result;
    }

    Operand operand(const Argument& argument, OperandRule rule, const Form& form) {
        if (rule.shape == Shape::address) {
            return {address(argument, rule.space, form)};
        }
        if (rule.shape == Shape::box) {
            Operand box = operand(argument.elements.front(), {.shape = Shape::vector, .type = ValueType::s32}, form);
            box.insert(box.begin(), address(argument, Space::generic, form));
            return box;
        }
        if (argument.kind == Argument::Kind::pair) {
            rule.may_be_sink = true;
            const OperandRule predicate{.type = ValueType::pred, .read = false, .written = true, .may_be_sink = true};
            return {value(argument.elements[0], rule), value(argument.elements[1], predicate)};
        }
        if (rule.shape == Shape::scalar) {
            const Value single = value(argument, rule);
            require(single.kind != Value::Kind::variable || argument.has_offset ||
                        (form.opcode != "cvt" && !form.has("to")),
                    argument.place, "a variable cannot stand here; copy its address with mov first");
            require(single.kind != Value::Kind::special || form.opcode == "mov" || form.opcode == "cvt", argument.place,
                    "a special register cannot stand here; copy it with mov first");
            return {single};
        }
        rule.may_be_sink = rule.length > 1 && !rule.read;
        Operand values;
        for (const Argument& element : elements_of(argument)) {
            require(!element.has_offset || argument.kind != Argument::Kind::vector, element.place,
                    "an element in braces cannot take an offset; use add");
            values.push_back(value(element, rule));
        }
        return values;
    }

    Value address(const Argument& argument, Space space, const Form& form) {
        if (argument.name.empty()) {
            require(space == Space::local, argument.place,
                    "only .local takes a constant address; put it in a register");
            return {
                .kind = Value::Kind::constant, .type = ValueType::u64, .bits = static_cast<uint64_t>(argument.offset)};
        }
        const bool is_short = space != Space::global && space != Space::generic && form.opcode != "cp";
        ValueType type = is_short ? ValueType::u32 : ValueType::u64;
        const std::optional<Value> found = scopes_.find(argument.name);
        if (found && found->kind == Value::Kind::reg) {
            const unsigned bits = body_.registers[found->index].bits;
            if (bits == 64 || (bits == 32 && space != Space::global && space != Space::generic)) {
                type = *find_type(ValueKind::unsigned_integer, bits);
            }
        }
        Argument base = argument;
        base.kind = argument.kind == Argument::Kind::element ? argument.kind : Argument::Kind::name;
        return value(base, {.type = type, .may_be_symbol = true});
    }

    Value constant(const Argument& argument, const OperandRule& rule) {
        if (rule.written) {
            throw Misfit{argument.place, "this operand is written, so it must be a register"};
        }
        try {
            const uint64_t bits = literal_bits(argument.literal, rule.type);
            return {.kind = Value::Kind::constant, .type = rule.type, .bits = bits};
        } catch (const Error& error) {
            throw Misfit{argument.place, error.what()};
        }
    }

    static Value special_value(const Argument& argument, const OperandRule& rule, SpecialRegister special) {
        const unsigned bits = info(rule.type).bits;
        const bool has_selector = argument.name.find('.') != std::string::npos;
        const std::string name = in_quotes(argument.name);
        require(!rule.written, argument.place, name + " cannot be written");
        require(rule.may_be_symbol && !argument.has_offset, argument.place,
                "a special register cannot stand here; copy it with mov first");
        require(has_selector == special.is_vector, argument.place,
                name + (has_selector ? " takes no selector" : " needs .x, .y or .z"));
        const bool fits =
            bits == special.bits || (bits < special.bits && (special.may_be_read_narrower || rule.may_be_wider));
        require(fits && info(rule.type).kind != ValueKind::floating, argument.place,
                fmt::format("{} is an integer {}, and this operand is {}", name, describe_width(special.bits),
                            info(rule.type).name));
        return {.kind = Value::Kind::special, .name = argument.name};
    }

    Value look_up(const Argument& argument, const OperandRule& rule) {
        if (std::optional<Value> found = scopes_.find(argument.name)) {
            return *found;
        }
        const size_t dot = argument.name.find('.');
        if (const std::optional<SpecialRegister> special = find_special_register(argument.name.substr(0, dot))) {
            return special_value(argument, rule, *special);
        }
        if (dot != std::string::npos) {
            require(scopes_.vector_elements(argument.name.substr(0, dot)).empty(), argument.place,
                    in_quotes(argument.name) + " is no element of that vector", ErrorKind::unsupported);
            if (!rule.may_have_selector) {
                throw Misfit{argument.place,
                             in_quotes(argument.name) + " is not a register; is a ';' missing before it?"};
            }
            Value whole = look_up({.place = argument.place, .name = argument.name.substr(0, dot)}, rule);
            whole.name = argument.name.substr(dot + 1);
            return whole;
        }
        if (!options_.infer_registers || !scopes_.vector_elements(argument.name).empty()) {
            throw Misfit{argument.place, in_quotes(argument.name) + " is not declared as a single register"};
        }
        return scopes_.infer_register(argument.name, argument.place);
    }

    /// Of name[index]: the variable, and the bytes before that element.
    Value array_element(const Argument& argument, const OperandRule& rule) {
        std::optional<Value> found = scopes_.find(argument.name);
        require(found.has_value(), argument.place, in_quotes(argument.name) + " is not declared as an array");
        require(found->kind == Value::Kind::variable && argument.elements.empty(), argument.place,
                "only a constant index into a variable of a kernel or module is supported; work out the address",
                ErrorKind::unsupported);
        const Variable& variable = body_.variables[found->index];
        found->type = rule.type;
        found->bits = static_cast<uint64_t>(argument.offset) * variable.element_bytes * variable.vector_length;
        found->read = true;
        return *found;
    }

    Value value(const Argument& argument, const OperandRule& rule) {
        const Place place = argument.place;
        if (argument.kind == Argument::Kind::literal) {
            return constant(argument, rule);
        }
        require(!rule.constant_only, place, "this operand must be a constant");
        if (argument.kind == Argument::Kind::element && rule.may_be_symbol) {
            return array_element(argument, rule);
        }
        require(argument.kind == Argument::Kind::name, place, "this operand must be one register or constant");
        require(!argument.inverted || rule.may_be_inverted, place, "this operand cannot take '!'; use not");
        require(!argument.negated || rule.may_be_negated, place, "this operand cannot take '-'; use neg");
        require(!argument.has_offset || !rule.written, place, "this operand is written, so it cannot take an offset");
        if (argument.name == "_") {
            require(rule.may_be_sink, place, "this operand cannot be '_'; name a register");
            return {.type = rule.type};
        }
        Value result = look_up(argument, rule);
        result.type = rule.type;
        result.bits = argument.offset;
        result.inverted = argument.inverted;
        result.negated = argument.negated;
        result.read = rule.read;
        result.written = rule.written;
        require(!argument.has_offset || is_plain_integer(result, rule), place,
                "an offset is supported only on a whole integer of the operand's width; use add",
                ErrorKind::unsupported);
        if (result.kind == Value::Kind::reg) {
            use_register(result.index, rule, place);
        } else {
            require(rule.may_be_symbol || argument.has_offset, place,
                    "a variable cannot stand here; copy its address with mov first");
        }
        return result;
    }

    [[nodiscard]] bool is_plain_integer(const Value& value, const OperandRule& rule) const {
        const auto is_integer = [](ValueType type) {
            return info(type).kind != ValueKind::floating && type != ValueType::pred && info(type).elements == 1;
        };
        const ValueType declared =
            value.kind == Value::Kind::reg ? body_.registers[value.index].declared_type.value_or(rule.type) : rule.type;
        const bool is_as_wide = info(declared).bits == info(rule.type).bits || rule.may_be_wider;
        return is_integer(rule.type) && is_integer(declared) && is_as_wide && !rule.may_have_selector && !value.negated;
    }

    void use_register(size_t index, const OperandRule& rule, Place place) {
        Register& used = body_.registers[index];
        const unsigned bits = info(rule.type).bits;
        width_is_fixed_.resize(body_.registers.size());
        if (!used.declared_type && !width_is_fixed_[index] && bits >= used.bits && (bits > 1 || used.bits == 0)) {
            used.bits = bits;
            width_is_fixed_[index] = !rule.may_be_wider;
        }
        if (used.bits != bits && !(rule.may_be_wider && used.bits > bits)) {
            throw Misfit{place,
                         fmt::format("{} is {}, and this operand is {}; use another register, or convert with cvt",
                                     in_quotes(used.name), describe_width(used.bits), describe_width(bits))};
        }
        if (used.declared_type && !kinds_agree(*used.declared_type, rule.type)) {
            throw Misfit{
                place, fmt::format("{} is declared .{}, and this operand is .{}; declare it .b{}", in_quotes(used.name),
                                   info(*used.declared_type).name, info(rule.type).name, used.bits)};
        }
    }

    const Source& source_;
    const ResolveOptions& options_;
    Body body_;
    Scopes scopes_;
    std::map<std::string, std::vector<std::shared_ptr<const Form>>> known_forms_;
    std::vector<bool> width_is_fixed_;
};

}  // namespace

Body resolve(const Source& source, std::span<const Statement> statements, std::span<const Variable> outer_variables,
             const ResolveOptions& options) {
    return Resolver(source, options).run(statements, outer_variables);
}

}  // namespace assay::ptx
