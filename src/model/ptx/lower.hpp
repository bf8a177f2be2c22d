#pragma once

#include <memory>
#include "model/ptx/call_graph.hpp"
#include "model/ptx/explainer.hpp"
#include "model/ptx/storage.hpp"

namespace assay::model {

struct LoweredKernel {
    Program program;
    KernelSizes sizes;
    std::shared_ptr<const hazards::Explanation> explanation;
};

/// Makes the kernels of a module ready to run. Each costs only as much as the code and variables that it reaches.
class KernelLowerer {
public:
    KernelLowerer(const Source& source, const ptx::ModuleSyntax& module, const CallGraph& calls,
                  ModuleVariables& variables);

    /// Adds a note for each instruction. Throws an Error, with the line, for anything that the model lacks.
    LoweredKernel lower(const ptx::Function& kernel, std::vector<Compilation::Note>& notes) const;

private:
    /// In the module's order, which decides the layout of shared memory.
    [[nodiscard]] std::vector<ptx::Variable> variables_named_in(std::span<const ptx::Statement> statements) const;

    const Source& source_;
    const ptx::ModuleSyntax& module_;
    const CallGraph& calls_;
    ModuleVariables& variables_;
    Explainer explainer_{source_, module_};
    std::map<std::string_view, const ptx::Variable*> by_name_;
};

}  // namespace assay::model
