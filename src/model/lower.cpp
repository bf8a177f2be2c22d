#include "model/lower.hpp"

#include "model/compiler_freedom.hpp"
#include "model/evidence.hpp"
#include "model/link.hpp"
#include "model/semantics/semantics.hpp"
#include "model/shortcuts.hpp"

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
    }
}

/// Where an instruction names no state space, a variable in its brackets stands for its generic address.
void use_generic_addresses(ptx::Body& body) {
    for (ptx::Operation& operation : body.operations) {
        for (size_t index = 0; index < operation.operands.size(); ++index) {
            ptx::Value& value = operation.operands[index].front();
            if (value.kind == ptx::Value::Kind::variable && ptx::space_of(*operation.form) == ptx::Space::generic &&
                operation.form->operands[index].shape == ptx::OperandRule::Shape::address) {
                value.bits += Batch::window(body.variables[value.index].space);
            }
        }
    }
}

Step lower_operation(Storage& storage, const ptx::Operation& operation) {
    Step step{.line = operation.place.line, .instruction = operation.form->name};
    try {
        if (operation.guard) {
            step.guard = Word{storage.slot_of(*operation.guard).index};
            step.guard_is_inverted = operation.guard->inverted;
        }
        Recipe recipe(storage, operation, step);
        define(recipe);
        recipe.finish();
        add_shortcut(recipe);
    } catch (const Error& error) {
        throw Error(error.kind(), error.what(), step.line);
    }
    return step;
}

}  // namespace

Program lower(const Source& source, const ptx::ModuleSyntax& module, const CallGraph& calls,
              const ptx::Function& kernel, ModuleVariables& variables, std::vector<Compilation::Note>& notes) {
    std::vector<ptx::Variable> outer_variables = module.variables;
    outer_variables.insert(outer_variables.end(), kernel.parameters.begin(), kernel.parameters.end());
    ptx::Body body = ptx::resolve(source, link(kernel, calls, notes), outer_variables);
    use_generic_addresses(body);

    Program program{.required_group = kernel.required_group, .largest_group = kernel.largest_group};
    Storage storage(program, variables, body, module.variables.size(), kernel.parameters.size());
    const std::vector<std::string_view> warnings = find_compiler_freedom(body);
    for (const ptx::Operation& operation : body.operations) {
        // The evidence is for an instruction on its own, so it does not reach what the compiler may rewrite.
        const std::string_view warning = warnings[program.steps.size()];
        const Verification verification = warning.empty() ? verification_of(*operation.form) : Verification::manual;
        program.steps.push_back(lower_operation(storage, operation));
        notes.push_back({operation.place.line, operation.form->name, verification, std::string(warning)});
    }
    program.steps.push_back({.flow = Step::Flow::exit});
    return program;
}

}  // namespace assay::model
