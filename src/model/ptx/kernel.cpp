#include "model/ptx/kernel.hpp"

#include <utility>

#include "lang/ptx/signature.hpp"

namespace assay::model {

PtxKernel::PtxKernel(const ptx::Function& function, LoweredKernel lowered, const ModuleVariables& variables)
    : HopperKernel({function.name, ptx::signature_of(function).parameters, lowered.sizes.shared},
                   {function.required_group, function.largest_group, function.required_cluster,
                    function.largest_cluster, function.needs_cluster}),
      explanation_(std::move(lowered.explanation)),
      executable_(std::move(lowered.program)),
      sizes_(lowered.sizes),
      variables_(variables) {}

void PtxKernel::launch(const KernelCall& call, const AddressSpace& memory, VariableUse use, Watcher* watcher) const {
    run(executable_,
        {.local_bytes = sizes_.local,
         .arguments = call.arguments,
         .constants = variables_.constants(),
         .watcher = watcher},
        call, memory, use, {variables_.global_base(), variables_.globals()});
}

}  // namespace assay::model
