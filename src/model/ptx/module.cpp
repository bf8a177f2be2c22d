#include "model/ptx/module.hpp"

#include <algorithm>

#include "model/ptx/kernel.hpp"
#include "support/fail.hpp"
#include "support/loading_limit.hpp"
#include "support/text.hpp"

namespace assay::model {
namespace {

void require_runnable(const ptx::ModuleSyntax& module) {
    constexpr std::pair<unsigned, unsigned> newest_version{9, 0};
    constexpr unsigned own_architecture = 90;
    if (module.target.empty() || module.version.first == 0) {
        fail(Status::invalid_ptx, "a PTX module must start with .version and .target");
    }
    if (module.version > newest_version) {
        unsupported("the module is in PTX {}.{}, and the model knows up to {}.{}", module.version.first,
                    module.version.second, newest_version.first, newest_version.second);
    }
    const std::optional<uint64_t> architecture =
        module.target.starts_with("sm_") ? whole_number(std::string_view(module.target).substr(3)) : std::nullopt;
    if (module.target != "sm_90a" && (!architecture || *architecture > own_architecture)) {
        fail(Status::no_code_for_device,
             "the module's .target is {}, whose code an sm_90a does not run; build it for sm_90a",
             in_quotes(module.target));
    }
}

}  // namespace

PtxModule::PtxModule(const Module& module, std::shared_ptr<AddressSpace> memory, const VariablePlaces& places)
    : variables_(std::move(memory), places) {
    const Source source = module_source(module.code());
    ptx::ModuleSyntax syntax = ptx::parse_module(source);
    require_runnable(syntax);
    const CallGraph calls(syntax);
    variables_.declare(syntax.variables);
    const KernelLowerer lowerer(source, syntax, calls, variables_);
    const bool has_several = std::ranges::count(syntax.functions, true, &ptx::Function::is_kernel) > 1;
    for (const ptx::Function& function : syntax.functions) {
        if (!function.is_kernel) {
            continue;
        }
        LoadingLimit::check("the model");
        const size_t first_note = compilation_.notes.size();
        try {
            kernels_[function.name] =
                std::make_unique<PtxKernel>(function, lowerer.lower(function, compilation_.notes), variables_);
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::unsupported || !has_several) {
                throw;
            }
            refusals_.emplace(function.name, error);
        }
        compilation_.kernels.push_back({function.name, first_note, compilation_.notes.size()});
    }
    variables_.finish();
}

PtxModule::~PtxModule() = default;

const LoadedKernel* PtxModule::find_kernel(const std::string& name) const {
    if (const auto refusal = refusals_.find(name); refusal != refusals_.end()) {
        throw Error(refusal->second);
    }
    const auto found = kernels_.find(name);
    return found == kernels_.end() ? nullptr : found->second.get();
}

}  // namespace assay::model
