#pragma once

#include <map>
#include <set>

#include "lang/ptx/syntax.hpp"

namespace assay::model {

/// The parts of a call instruction, which point into it.
struct Call {
    std::span<const ptx::Argument> results;
    const ptx::Argument* target = nullptr;
    std::span<const ptx::Argument> arguments;
    bool is_indirect = false;

    /// Nothing for any other statement.
    static std::optional<Call> of(const ptx::Statement& statement);
};

/// Who may call whom in a module. It points into the module.
class CallGraph {
public:
    /// Where the module takes a function's address, it puts the function's number instead.
    explicit CallGraph(ptx::ModuleSyntax& module);

    [[nodiscard]] uint64_t address_of(const ptx::Function& function) const;

    /// For an indirect call, all functions that fit it and whose address is taken. None for a function with no body.
    [[nodiscard]] std::vector<const ptx::Function*> targets(const Call& call) const;

    /// All that may run during a call of `function`, callees before their callers. It is among them if it is recursive.
    [[nodiscard]] std::vector<const ptx::Function*> reached_from(const ptx::Function& function) const;

private:
    void replace_function_names(std::span<ptx::Argument> arguments);

    const std::vector<ptx::Function>& functions_;
    std::map<std::string_view, const ptx::Function*> by_name_;
    std::set<const ptx::Function*> address_taken_;
    std::map<const ptx::Function*, std::set<const ptx::Function*>> callees_;
};

}  // namespace assay::model
