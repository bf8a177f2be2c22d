#include "isa/ptx/body.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "isa/ptx/scopes.hpp"
#include "support/text.hpp"

namespace assay::ptx {
namespace {

using Shape = OperandRule::Shape;

/// An instruction that does not fit the table. It has no rendered text, as a snippet may have many that are kept.
struct Misfit {
    Place place;
    std::string message;
};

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
            scopes_.enter(pending.scope);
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

    /// Declarations and labels count in their whole scope.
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
                        scopes_.declare(variable);
                    }
            }
        }
        return instructions;
    }

    [[noreturn]] void reject(const Statement& statement, const Misfit& misfit) {
        if (!forms(statement.name).empty()) {
            source_.fail(misfit.place, misfit.message);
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
            const bool known = has_width || stem.empty() || stem == "_" || special_register_bits(stem) != 0 ||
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
            const bool is_simple = argument.kind == Argument::Kind::name || argument.kind == Argument::Kind::literal;
            std::string wanted;
            if (rule.shape == Shape::address) {
                wanted =
                    argument.kind == Argument::Kind::address && argument.elements.empty() ? "" : "an address in [ ]";
            } else if (rule.shape == Shape::vector) {
                wanted =
                    elements_of(argument).size() == rule.length ? "" : counted(rule.length, "register") + " in { }";
            } else if (!is_simple && !(argument.kind == Argument::Kind::pair && rule.may_have_predicate)) {
                wanted = rule.shape == Shape::label ? "a label" : "one register or constant";
            } else if (form.opcode == "cp" && rule.type == ValueType::pred && !is_predicate(argument)) {
                wanted = "a size or a predicate";
            }
            if (!wanted.empty()) {
                return Misfit{argument.place, fmt::format("operand {} of {} must be {}", index + 1, form.name, wanted)};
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
        return result;
    }

    Operand operand(const Argument& argument, OperandRule rule, const Form& form) {
        if (rule.shape == Shape::address) {
            return {address(argument, form)};
        }
        if (argument.kind == Argument::Kind::pair) {
            rule.may_be_sink = true;
            const OperandRule predicate{.type = ValueType::pred, .read = false, .written = true, .may_be_sink = true};
            return {value(argument.elements[0], rule), value(argument.elements[1], predicate)};
        }
        if (rule.shape == Shape::scalar) {
            return {value(argument, rule)};
        }
        rule.may_be_sink = rule.length > 1 && !rule.read;
        Operand values;
        for (const Argument& element : elements_of(argument)) {
            values.push_back(value(element, rule));
        }
        return values;
    }

    Value address(const Argument& argument, const Form& form) {
        if (argument.name.empty()) {
            return {
                .kind = Value::Kind::constant, .type = ValueType::u64, .bits = static_cast<uint64_t>(argument.offset)};
        }
        const Space space = space_of(form);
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
        base.kind = Argument::Kind::name;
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

    Value look_up(const Argument& argument, const OperandRule& rule) {
        if (std::optional<Value> found = scopes_.find(argument.name)) {
            return *found;
        }
        if (special_register_bits(argument.name) != 0) {
            return {.kind = Value::Kind::special, .name = argument.name};
        }
        const size_t dot = argument.name.find('.');
        if (dot != std::string::npos) {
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

    Value value(const Argument& argument, const OperandRule& rule) {
        const auto require = [&argument](bool holds, std::string_view complaint) {
            if (!holds) {
                throw Misfit{argument.place, std::string(complaint)};
            }
        };
        if (argument.kind == Argument::Kind::literal) {
            return constant(argument, rule);
        }
        require(!rule.constant_only, "this operand must be a constant");
        require(argument.kind == Argument::Kind::name, "this operand must be one register or constant");
        require(!argument.inverted || rule.may_be_inverted, "this operand cannot take '!'; use not");
        require(!argument.negated || rule.may_be_negated, "this operand cannot take '-'; use neg");
        require(argument.offset == 0 || rule.may_be_symbol, "this operand cannot take an offset; use add");
        if (argument.name == "_") {
            require(rule.may_be_sink, "this operand cannot be '_'; name a register");
            return {.type = rule.type};
        }
        Value result = look_up(argument, rule);
        result.type = rule.type;
        result.bits = argument.offset;
        result.inverted = argument.inverted;
        result.negated = argument.negated;
        result.read = rule.read;
        result.written = rule.written;
        if (result.kind == Value::Kind::reg) {
            use_register(result.index, rule, argument.place);
        } else {
            require(rule.may_be_symbol, "a variable or special register cannot stand here; copy it with mov first");
        }
        return result;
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

Space space_of(const Form& form) {
    for (const std::string& modifier : form.modifiers) {
        if (const std::optional<Space> space = find_space(modifier)) {
            return *space;
        }
    }
    return Space::generic;
}

}  // namespace assay::ptx
