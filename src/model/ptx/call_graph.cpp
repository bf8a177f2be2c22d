#include "model/ptx/call_graph.hpp"

#include <algorithm>
#include <utility>

namespace assay::model {

using ptx::Argument;
using ptx::Function;

std::optional<Call> Call::of(const ptx::Statement& statement) {
    if (statement.kind != ptx::Statement::Kind::instruction ||
        (statement.name != "call" && statement.name != "call.uni")) {
        return std::nullopt;
    }
    std::span<const Argument> rest = statement.arguments;
    const auto take_list = [&rest] {
        if (rest.empty() || rest.front().kind != Argument::Kind::list) {
            return std::span<const Argument>();
        }
        const Argument& list = rest.front();
        rest = rest.subspan(1);
        return std::span(list.elements);
    };
    Call call{take_list()};
    if (rest.empty() || rest.front().kind != Argument::Kind::name) {
        throw Error(ErrorKind::bad_input, "the call names no function", statement.place.line);
    }
    call.target = &std::exchange(rest, rest.subspan(1)).front();
    call.arguments = take_list();
    call.is_indirect = !rest.empty();  // Its prototype or list of targets follows.
    return call;
}

namespace {

bool declares(const Function& function, const std::string& name) {
    const auto has = [&](const std::vector<ptx::Variable>& variables) {
        return std::ranges::count(variables, name, &ptx::Variable::name) != 0;
    };
    return has(function.parameters) || has(function.results) ||
           std::ranges::any_of(function.body, has, &ptx::Statement::variables);
}

}  // namespace

CallGraph::CallGraph(ptx::ModuleSyntax& module) : functions_(module.functions) {
    for (const Function& function : module.functions) {
        if (!function.is_kernel) {
            by_name_.emplace(function.name, &function);
        }
    }
    for (ptx::Variable& variable : module.variables) {
        replace_function_names(variable.initial_values);
    }
    for (Function& function : module.functions) {
        for (ptx::Statement& statement : function.body) {
            if (statement.name.ends_with("64") && statement.name.starts_with("mov.") &&
                statement.arguments.size() == 2 && by_name_.contains(statement.arguments.back().name) &&
                !declares(function, statement.arguments.back().name)) {
                replace_function_names(std::span(statement.arguments).last(1));
            }
        }
    }
    for (const Function& function : module.functions) {
        std::set<const Function*>& callees = callees_[&function];
        for (const ptx::Statement& statement : function.body) {
            if (const std::optional<Call> call = Call::of(statement)) {
                const std::vector<const Function*> found = targets(*call);
                callees.insert(found.begin(), found.end());
            }
        }
    }
}

void CallGraph::replace_function_names(std::span<Argument> arguments) {
    for (Argument& argument : arguments) {
        if (const auto found = by_name_.find(argument.name); found != by_name_.end()) {
            address_taken_.insert(found->second);
            argument = {.kind = Argument::Kind::literal,
                        .place = argument.place,
                        .literal = {.bits = address_of(*found->second)},
                        .mask = argument.mask};
        }
    }
}

uint64_t CallGraph::address_of(const Function& function) const {
    // No memory is there. They are even, as C++ marks a pointer to a virtual member by its low bit.
    constexpr uint64_t first_address = 0x1000;
    return first_address + 16 * (&function - functions_.data());
}

std::vector<const Function*> CallGraph::targets(const Call& call) const {
    std::vector<const Function*> found;
    if (call.is_indirect) {
        std::ranges::copy_if(address_taken_, std::back_inserter(found), [&](const Function* function) {
            return function->results.size() == call.results.size() &&
                   function->parameters.size() == call.arguments.size();
        });
    } else if (const auto named = by_name_.find(call.target->name); named != by_name_.end()) {
        found.push_back(named->second);
    }
    return found;
}

std::vector<const Function*> CallGraph::reached_from(const Function& function) const {
    // A function is listed when it is popped the second time, which is after its callees.
    std::vector<const Function*> order;
    std::set<const Function*> seen;
    std::vector<std::pair<const Function*, bool>> pending;
    const auto push_callees = [&](const Function* caller) {
        for (const Function* callee : callees_.at(caller)) {
            pending.emplace_back(callee, false);
        }
    };
    push_callees(&function);
    while (!pending.empty()) {
        const auto [next, is_finished] = pending.back();
        pending.pop_back();
        if (is_finished) {
            order.push_back(next);
        } else if (seen.insert(next).second) {
            pending.emplace_back(next, true);
            push_callees(next);
        }
    }
    return order;
}

}  // namespace assay::model
