// Each function stands once, before its callers, so that the scheduler lets the threads in a call catch up.
// Its .local and .param variables lie on a stack in local memory, and their names become registers that point there.
// A .param argument is passed by its address. Registers are static, so a recursive function saves them around a call.
// The names made here have angle brackets, which no name in PTX can.

#include "model/ptx/link.hpp"

#include <algorithm>

#include "lang/ptx/form.hpp"
#include "model/ptx/statement_builder.hpp"
#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::model {
namespace {

using ptx::Argument;
using ptx::Function;
using ptx::Statement;
using ptx::Variable;

const std::string frame = "<frame>";  // The end of the running function's frame.
const std::string return_site = "<return>";
const std::string scratch_word = "<word>";
const std::string scratch_flag = "<flag>";

constexpr uint64_t frame_alignment = 256;
constexpr uint64_t room_for_recursion = uint64_t{64} << 10;
constexpr uint64_t most_saved_registers = 4096;

[[noreturn]] void refuse(ErrorKind kind, Place place, const std::string& message) {
    throw Error(kind, message, place.line);
}

bool is_on_stack(const Variable& variable) {
    return variable.space == ptx::Space::local || variable.space == ptx::Space::param;
}

std::vector<Variable> formals_of(const Function& function) {
    std::vector<Variable> formals = function.results;
    formals.insert(formals.end(), function.parameters.begin(), function.parameters.end());
    return formals;
}

/// The type of the register that passes a result or parameter.
std::string passed_type(const Variable& formal) {
    if (is_on_stack(formal)) {
        return "b64";
    }
    return formal.type == "pred" ? "pred" : fmt::format("b{}", 8 * formal.element_bytes);
}

/// What follows a register's name for each of its parts: nothing, or a vector's selectors.
std::vector<std::string> parts_of(const Variable& variable) {
    std::vector<std::string> parts = {".x", ".y", ".z", ".w"};
    parts.resize(variable.vector_length);
    return variable.vector_length == 1 || is_on_stack(variable) ? std::vector<std::string>(1) : parts;
}

std::string name_for(std::string_view role, const Function& function, size_t index = 0) {
    return fmt::format("<{} {} {}>", role, function.name, index);
}

void declare_like(StatementBuilder& out, const Variable& formal, const std::string& name) {
    out.declare_register(name, passed_type(formal), parts_of(formal).size());
}

/// Copies a result or parameter. A vector is a vector register, or its elements in braces.
void pass(StatementBuilder& out, const Variable& formal, const StatementBuilder::Operand& to,
          const StatementBuilder::Operand& from) {
    const std::vector<std::string> parts = parts_of(formal);
    for (size_t index = 0; index < parts.size(); ++index) {
        const auto part_of = [&](Argument whole) {
            whole.name += parts[index];
            return parts.size() > 1 && whole.elements.size() == parts.size() ? whole.elements[index] : whole;
        };
        out.add("mov." + passed_type(formal), {part_of(to), part_of(from)});
    }
}

/// What all the functions of one kernel add to.
struct Linkage {
    const CallGraph& graph;
    StatementBuilder out;
    std::map<const Function*, std::vector<std::string>> return_sites;
    size_t labels = 0;

    std::string new_label() { return fmt::format("<label {}>", labels++); }
};

class FunctionLinker {
public:
    FunctionLinker(const Function& function, Linkage& linkage)
        : function_(function), linkage_(linkage), out_(linkage.out) {
        const std::vector<const Function*> reached = linkage.graph.reached_from(function);
        is_recursive_ = std::ranges::count(reached, &function) != 0;
        find_declarations();
    }

    /// Returns the bytes of stack that it needs.
    uint64_t write() {
        out_.move_to(function_.body.empty() ? Place{} : function_.body.front().place);
        out_.label(name_for("enter", function_));
        out_.open_scope();
        if (!function_.is_kernel) {
            write_entry();
        }
        enter_scope();
        for (const Statement& statement : function_.body) {
            out_.move_to(statement.place);
            write(statement);
        }
        if (!function_.is_kernel) {
            write_return();
        }
        out_.close_scope();
        return frame_bytes_;
    }

    [[nodiscard]] bool is_recursive() const { return is_recursive_; }

private:
    struct Scope {
        std::vector<Variable> variables;
        std::vector<uint64_t> offsets;  ///< In the frame, for those on the stack.
    };

    void find_declarations() {
        std::vector<size_t> open = {0};
        uint64_t registers = 1;
        const auto add = [&](const Variable& variable, bool needs_room) {
            Scope& scope = scopes_[open.back()];
            scope.variables.push_back(variable);
            scope.offsets.push_back(round_up(frame_bytes_, variable.alignment));
            frame_bytes_ = needs_room ? scope.offsets.back() + variable.bytes() : frame_bytes_;
            registers += std::max<uint64_t>(variable.name_count, 1) * variable.vector_length;
        };
        for (const Variable& formal : function_.is_kernel ? std::vector<Variable>() : formals_of(function_)) {
            add(formal, false);
        }
        formals_ = scopes_[0].variables.size();
        for (const Statement& statement : function_.body) {
            if (statement.kind == Statement::Kind::open_scope) {
                open.push_back(scopes_.size());
                scopes_.emplace_back();
            } else if (statement.kind == Statement::Kind::close_scope) {
                open.pop_back();
            }
            for (const Variable& variable : statement.variables) {
                add(variable, is_on_stack(variable) && !function_.is_kernel);
            }
        }
        if (is_recursive_ && registers > most_saved_registers) {
            refuse(ErrorKind::unsupported, function_.body.front().place,
                   fmt::format("a recursive function has over {} registers, the model's limit", most_saved_registers));
        }
        frame_bytes_ = round_up(frame_bytes_ + (is_recursive_ ? registers * sizeof(uint64_t) : 0), frame_alignment);
    }

    void write_entry() {
        out_.declare_register(return_site, "b32");
        out_.add("mov.b32", {return_site, name_for("site", function_)});
        out_.add("add.u64", {frame, frame, frame_bytes_});
        for (size_t index = 0; index < formals_; ++index) {
            const Variable& formal = scopes_[0].variables[index];
            declare_like(out_, formal, formal.name);
            pass(out_, formal, formal.name, name_for("passed", function_, index));
        }
    }

    void write_return() {
        out_.label(name_for("leave", function_));
        for (size_t index = 0; index < function_.results.size(); ++index) {
            const Variable& result = function_.results[index];
            pass(out_, result, name_for("passed", function_, index), result.name);
        }
        out_.add("sub.u64", {frame, frame, frame_bytes_});
        out_.add("brx.idx", {return_site, name_for("sites", function_)});
    }

    /// A declaration counts in its whole scope, so all of them move to its start.
    void enter_scope() {
        const Scope& scope = scopes_[next_scope_];
        for (size_t index = next_scope_ == 0 ? formals_ : 0; index < scope.variables.size(); ++index) {
            Variable variable = scope.variables[index];
            if (is_on_stack(variable) && !function_.is_kernel) {
                out_.declare_register(variable.name, "b64");
                out_.add("sub.u64", {variable.name, frame, frame_bytes_ - scope.offsets[index]});
            } else {
                variable.space = is_on_stack(variable) ? ptx::Space::local : variable.space;
                out_.declare(variable);
            }
        }
        open_.push_back(next_scope_++);
    }

    [[nodiscard]] bool is_own_param(const std::string& name) const {
        const auto has_it = [&](size_t scope) {
            return std::ranges::any_of(scopes_[scope].variables, [&](const Variable& variable) {
                return variable.space == ptx::Space::param && variable.name == name;
            });
        };
        return std::ranges::any_of(open_, has_it);
    }

    void write(const Statement& statement) {
        if (statement.kind == Statement::Kind::declaration) {
            return;
        }
        if (const std::optional<Call> call = Call::of(statement)) {
            return write_call(*call, statement.guard);
        }
        const bool is_instruction = statement.kind == Statement::Kind::instruction;
        if (is_instruction && !function_.is_kernel && (statement.name == "ret" || statement.name == "ret.uni")) {
            return out_.add("bra", {name_for("leave", function_)}, statement.guard);
        }
        out_.add(is_instruction ? with_params_in_local_memory(statement) : statement);
        if (statement.kind == Statement::Kind::open_scope) {
            enter_scope();
        } else if (statement.kind == Statement::Kind::close_scope) {
            open_.pop_back();
        }
    }

    [[nodiscard]] Statement with_params_in_local_memory(Statement statement) const {
        const size_t start = statement.name.find(".param");
        const auto is_own = [this](const Argument& argument) { return is_own_param(argument.name); };
        if (start != std::string::npos && (!function_.is_kernel || std::ranges::any_of(statement.arguments, is_own))) {
            statement.name.replace(start, statement.name.find('.', start + 1) - start, ".local");
        }
        return statement;
    }

    void write_call(const Call& call, std::optional<Argument> guard) {
        const std::string done = linkage_.new_label();
        if (guard) {
            guard->inverted = !guard->inverted;
            out_.add("bra", {done}, guard);
        }
        const std::vector<const Function*> targets = linkage_.graph.targets(call);
        if (!call.is_indirect && targets.empty()) {
            write_driver_call(call);
        } else if (!call.is_indirect) {
            write_jump_to(*targets.front(), call);
        } else {
            for (const Function* target : targets) {
                const std::string other = linkage_.new_label();
                out_.add("setp.ne.u64", {scratch_flag, *call.target, linkage_.graph.address_of(*target)});
                out_.add("bra", {other}, Argument{.name = scratch_flag});
                write_jump_to(*target, call);
                out_.add("bra", {done});
                out_.label(other);
            }
            out_.add("trap", {});
        }
        out_.label(done);
    }

    /// The driver's functions are instructions here, on registers.
    void write_driver_call(const Call& call) {
        const Argument& target = *call.target;
        const std::string instruction = fmt::format("{}.{}", ptx::driver_call, target.name);
        const std::vector<ptx::Form> forms = ptx::find_forms(instruction);
        if (forms.empty()) {
            refuse(ErrorKind::unsupported, target.place,
                   fmt::format("the module calls {}, and does not define it; the model has no such function",
                               in_quotes(target.name)));
        }
        const std::vector<ptx::OperandRule>& rules = forms.front().operands;
        std::vector<Argument> actuals(call.results.begin(), call.results.end());
        actuals.insert(actuals.end(), call.arguments.begin(), call.arguments.end());
        if (actuals.size() != rules.size() || call.results.size() != (rules.front().written ? 1 : 0)) {
            refuse(ErrorKind::bad_input, target.place,
                   fmt::format("the call does not fit the driver's {}", in_quotes(target.name)));
        }
        out_.open_scope();
        std::vector<StatementBuilder::Operand> operands(actuals.begin(), actuals.end());
        const auto type_of = [&](size_t index) { return std::string(info(rules[index].type).name); };
        for (size_t index = 0; index < actuals.size(); ++index) {
            if (is_own_param(actuals[index].name)) {
                operands[index] = fmt::format("<operand {}>", index);
                out_.declare_register(operands[index].name, type_of(index));
                out_.add("ld.local." + type_of(index), {operands[index], StatementBuilder::at(actuals[index].name, 0)});
            }
        }
        out_.add(instruction, operands);
        if (!call.results.empty() && is_own_param(actuals.front().name)) {
            out_.add("st.local." + type_of(0), {StatementBuilder::at(actuals.front().name, 0), operands.front()});
        }
        out_.close_scope();
    }

    void write_jump_to(const Function& callee, const Call& call) {
        std::vector<Argument> actuals(call.results.begin(), call.results.end());
        actuals.insert(actuals.end(), call.arguments.begin(), call.arguments.end());
        const std::vector<Variable> formals = formals_of(callee);
        if (call.results.size() != callee.results.size() || actuals.size() != formals.size()) {
            refuse(ErrorKind::bad_input, call.target->place,
                   fmt::format("{} has {} and {}", in_quotes(callee.name), counted(callee.results.size(), "result"),
                               counted(callee.parameters.size(), "parameter")));
        }
        for (size_t index = 0; index < formals.size(); ++index) {
            if (is_on_stack(formals[index]) != is_own_param(actuals[index].name)) {
                refuse(ErrorKind::unsupported, call.target->place,
                       "the model passes only .param to .param, and registers to .reg");
            }
            if (index >= callee.results.size() || is_on_stack(formals[index])) {
                pass(out_, formals[index], name_for("passed", callee, index), actuals[index]);
            }
        }
        std::vector<std::string>& sites = linkage_.return_sites[&callee];
        move_registers(true);
        out_.add("mov.b32", {name_for("site", callee), sites.size()});
        out_.add("bra", {name_for("enter", callee)});
        out_.label(sites.emplace_back(linkage_.new_label()));
        move_registers(false);
        for (size_t index = 0; index < callee.results.size(); ++index) {
            if (!is_on_stack(formals[index])) {
                pass(out_, formals[index], actuals[index], name_for("passed", callee, index));
            }
        }
    }

    /// To the end of the frame, or back.
    void move_registers(bool saves) {
        if (!is_recursive_) {
            return;
        }
        int64_t offset = 0;
        const auto move = [&](const std::string& name, const std::string& type) {
            const Argument slot = StatementBuilder::at(frame, offset -= sizeof(uint64_t));
            if (saves && type == "pred") {
                out_.add("selp.b32", {scratch_word, 1, uint64_t{0}, name});
                out_.add("st.local.b32", {slot, scratch_word});
            } else if (saves) {
                out_.add("st.local." + type, {slot, name});
            } else if (type == "pred") {
                out_.add("ld.local.b32", {scratch_word, slot});
                out_.add("setp.ne.b32", {name, scratch_word, uint64_t{0}});
            } else {
                out_.add("ld.local." + type, {name, slot});
            }
        };
        move(return_site, "b32");
        std::set<std::string> moved;
        for (const size_t scope : open_) {
            for (const Variable& variable : scopes_[scope].variables) {
                for (const std::string& name : register_names(variable)) {
                    if (!moved.insert(name).second) {
                        refuse(ErrorKind::unsupported, variable.place,
                               in_quotes(name) + " hides another of its name across a recursive call; rename one");
                    }
                    move(name, passed_type(variable));
                }
            }
        }
    }

    static std::vector<std::string> register_names(const Variable& variable) {
        if (variable.space != ptx::Space::reg) {
            return is_on_stack(variable) ? std::vector{variable.name} : std::vector<std::string>();
        }
        std::vector<std::string> names;
        for (uint64_t number = 0; number < std::max<uint64_t>(variable.name_count, 1); ++number) {
            const std::string stem = variable.name + (variable.name_count == 0 ? "" : std::to_string(number));
            for (const std::string& part : parts_of(variable)) {
                names.push_back(stem + part);
            }
        }
        return names;
    }

    const Function& function_;
    Linkage& linkage_;
    StatementBuilder& out_;
    bool is_recursive_ = false;
    std::vector<Scope> scopes_{1};  // In the order in which they open. The first starts with the formals.
    size_t formals_ = 0;
    uint64_t frame_bytes_ = 0;
    std::vector<size_t> open_;
    size_t next_scope_ = 0;
};

}  // namespace

std::vector<Statement> link(const Function& kernel, const CallGraph& graph) {
    constexpr size_t most_functions = 4096;
    if (std::ranges::none_of(kernel.body, [](const Statement& statement) { return Call::of(statement).has_value(); })) {
        return kernel.body;
    }
    const std::vector<const Function*> functions = graph.reached_from(kernel);
    if (functions.size() > most_functions) {
        unsupported("kernel {} calls over {} functions, the model's limit", in_quotes(kernel.name), most_functions);
    }
    Linkage linkage{graph};
    StatementBuilder& out = linkage.out;
    const std::string stack = "<stack>";
    out.move_to(kernel.body.front().place);
    out.add("mov.u64", {frame, stack});
    out.add("bra", {name_for("enter", kernel)});
    uint64_t stack_bytes = 1;
    bool has_recursion = false;
    for (const Function* function : functions) {
        FunctionLinker linker(*function, linkage);
        stack_bytes += linker.write();
        has_recursion |= linker.is_recursive();
    }
    stack_bytes += has_recursion ? room_for_recursion : 0;
    FunctionLinker(kernel, linkage).write();

    // Declared last, the stack overflows into no other variable.
    out.declare({.place = kernel.body.front().place,
                 .name = stack,
                 .space = ptx::Space::local,
                 .type = "b8",
                 .element_bytes = 1,
                 .alignment = frame_alignment,
                 .elements = stack_bytes});
    out.declare_register(frame, "b64");
    out.declare_register(scratch_word, "b32");
    out.declare_register(scratch_flag, "pred");
    for (const Function* function : functions) {
        out.declare_register(name_for("site", *function), "b32");
        out.branch_targets(name_for("sites", *function), linkage.return_sites[function]);
        const std::vector<Variable> formals = formals_of(*function);
        for (size_t index = 0; index < formals.size(); ++index) {
            declare_like(out, formals[index], name_for("passed", *function, index));
        }
    }
    return out.finish();
}

}  // namespace assay::model
