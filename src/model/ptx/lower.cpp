#include "model/ptx/lower.hpp"

#include <set>
#include "model/nvidia/hopper.hpp"
#include "model/nvidia/special_registers.hpp"
#include "model/ptx/evidence.hpp"
#include "model/ptx/families/families.hpp"
#include "model/ptx/link.hpp"
#include "model/ptx/shortcuts.hpp"
#include "model/ptx/special_registers.hpp"
#include "runtime/launch.hpp"
#include "support/loading_limit.hpp"
#include "support/text.hpp"

namespace assay::model {
namespace {

void define(Recipe& recipe) {
    using enum ptx::Family;
    switch (recipe.form().family()) {
        case move: return define_move(recipe);
        case integer: return define_integer(recipe);
        case bits: return define_bits(recipe);
        case floating: return define_floating(recipe);
        case compare: return define_compare(recipe);
        case convert: return define_convert(recipe);
        case control: return define_control(recipe);
        case memory: return define_memory(recipe);
        case atomic: return define_atomic(recipe);
        case warp: return define_warp(recipe);
        case barrier: return define_barrier(recipe);
        case video: return define_video(recipe);
        case special_function: return define_special_function(recipe);
        case mbarrier: return define_mbarrier(recipe);
        case matrix_move: return define_matrix_move(recipe);
        case mma: return define_mma(recipe);
        case wmma: return define_wmma(recipe);
        case wgmma: return define_wgmma(recipe);
        case wide: return define_wide(recipe);
        case bulk: return define_bulk(recipe);
        case cluster: return define_cluster(recipe);
        case driver: return define_driver(recipe);
    }
}

/// Where an instruction names no state space, a variable in its brackets stands for its generic address.
void use_generic_addresses(ptx::Body& body) {
    for (ptx::Operation& operation : body.operations) {
        for (size_t index = 0; index < operation.operands.size(); ++index) {
            ptx::Value& value = operation.operands[index].front();
            const ptx::OperandRule& rule = operation.form->operands[index];
            const bool is_address =
                rule.shape == ptx::OperandRule::Shape::address || rule.shape == ptx::OperandRule::Shape::box;
            if (value.kind == ptx::Value::Kind::variable && is_address && rule.space == ptx::Space::generic) {
                value.bits += nvidia::memory_rules.window(memory_space(body.variables[value.index].space));
            }
        }
    }
}

bool reads_clock(const ptx::Operation& operation) {
    return std::ranges::any_of(operation.operands,
                               [](const ptx::Operand& operand) { return std::ranges::any_of(operand, is_clock); });
}

Step lower_operation(Storage& storage, const ptx::Operation& operation) {
    Step step{.line = operation.place.line, .instruction = operation.form->name};
    try {
        Recipe recipe(storage, operation, step);
        if (operation.guard) {
            recipe.guard(Word{storage.slot_of(*operation.guard).index}, operation.guard->inverted);
        }
        define(recipe);
        recipe.finish();
        if (!reads_clock(operation)) {
            add_shortcut(recipe);
        }
    } catch (const Error& error) {
        throw Error(error.kind(), error.what(), step.line);
    }
    return step;
}

/// A cache policy's bits are opaque, and the model does not know them. So one may only be copied and given to accesses.
void require_policies_unread(const ptx::Body& body) {
    std::set<size_t> policies;
    const auto is_policy = [&](const ptx::Value& value) {
        return value.kind == ptx::Value::Kind::reg && value.read && policies.contains(value.index);
    };
    for (size_t known = SIZE_MAX; known != policies.size();) {
        known = policies.size();
        for (const ptx::Operation& operation : body.operations) {
            const auto has_policy = [&](const ptx::Operand& operand) {
                return std::ranges::any_of(operand, is_policy);
            };
            const bool reads_one = std::ranges::any_of(operation.operands, has_policy);
            const bool is_copy = operation.form->opcode == "mov" && operation.operands[0].size() == 1;
            if (operation.form->opcode == "createpolicy" || (reads_one && is_copy)) {
                policies.insert(operation.operands[0][0].index);
            } else if (reads_one) {
                throw Error(
                    ErrorKind::unsupported,
                    "the model does not know the bits that createpolicy gives, so they can only be a cache hint",
                    operation.place.line);
            }
        }
    }
}

void require_target_for(const ptx::Operation& operation, const std::string& target) {
    if (target != "sm_90a" && (operation.form->family() == ptx::Family::wgmma ||
                               operation.form->opcode == "setmaxnreg" || operation.form->has("replace"))) {
        throw Error(ErrorKind::bad_input,
                    fmt::format("{} needs .target sm_90a, and the module's is {}", operation.form->opcode, target),
                    operation.place.line);
    }
}

}  // namespace

KernelLowerer::KernelLowerer(const Source& source, const ptx::ModuleSyntax& module, const CallGraph& calls,
                             ModuleVariables& variables)
    : source_(source), module_(module), calls_(calls), variables_(variables) {
    for (const ptx::Variable& variable : module.variables) {
        const auto [known, is_new] = by_name_.emplace(variable.name, &variable);
        if (!is_new && !variable.is_external && !known->second->is_external) {
            source.fail(variable.place, in_quotes(variable.name) + " is declared twice; remove one, or rename it");
        }
        known->second = variable.is_external ? known->second : &variable;
    }
}

std::vector<ptx::Variable> KernelLowerer::variables_named_in(std::span<const ptx::Statement> statements) const {
    std::set<const ptx::Variable*> named;
    for (const ptx::Statement& statement : statements) {
        for (const ptx::Argument& argument : statement.arguments) {
            if (const auto found = by_name_.find(argument.name); found != by_name_.end()) {
                named.insert(found->second);
            }
        }
    }
    std::vector<ptx::Variable> variables;
    for (const ptx::Variable* variable : named) {
        // A table's values would be copied for each kernel, and are needed only once.
        variables.push_back(variable->without_initial_values());
    }
    return variables;
}

LoweredKernel KernelLowerer::lower(const ptx::Function& kernel, std::vector<Compilation::Note>& notes) const {
    if (kernel.grid_counts_clusters) {
        throw Error(ErrorKind::unsupported,
                    fmt::format("the grid of kernel {} counts clusters, which the model lacks; run it on a GPU",
                                in_quotes(kernel.name)),
                    kernel.place.line);
    }
    const std::vector<ptx::Statement> statements = link(kernel, calls_);
    std::vector<ptx::Variable> outer_variables = variables_named_in(statements);
    const auto is_parameter = [&](const ptx::Variable& variable) {
        return std::ranges::count(kernel.parameters, variable.name, &ptx::Variable::name) != 0;
    };
    std::erase_if(outer_variables, is_parameter);
    const size_t first_parameter = outer_variables.size();
    outer_variables.insert(outer_variables.end(), kernel.parameters.begin(), kernel.parameters.end());
    ptx::Body body = ptx::resolve(source_, statements, outer_variables);
    use_generic_addresses(body);
    require_policies_unread(body);

    Program program{.memory = nvidia::memory_rules};
    program.memory.first_parameter_address = first_argument_offset;
    Storage storage(program, variables_, body, first_parameter, kernel.parameters.size());
    for (const ptx::Operation& operation : body.operations) {
        LoadingLimit::check("the model");
        require_target_for(operation, module_.target);
        if (ptx::is_hint(*operation.form->row)) {
            program.steps.push_back({.line = operation.place.line, .instruction = operation.form->name});
            continue;
        }
        program.steps.push_back(lower_operation(storage, operation));
        notes.push_back({operation.place.line, operation.form->name, verification_of(*operation.form)});
        if (reads_clock(operation)) {
            notes.back().verification = Verification::approximate;
            notes.back().warning = nvidia::warning_of_clocks;
        }
    }
    program.steps.push_back({.flow = Step::Flow::exit});
    auto explanation = explainer_.explain(kernel, storage, program);
    return {std::move(program), storage.sizes(), std::move(explanation)};
}

}  // namespace assay::model
