#include "model/ptx/kernel.hpp"

#include <memory>
#include <vector>

#include "lang/ptx/signature.hpp"
#include "model/nvidia/hopper.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::model {

PtxKernel::PtxKernel(const ptx::Function& function, LoweredKernel lowered, const ModuleVariables& variables)
    : RunnableKernel({function.name, ptx::signature_of(function).parameters, lowered.sizes.shared}),
      executable_(std::move(lowered.program)),
      sizes_(lowered.sizes),
      required_group_(function.required_group),
      largest_group_(function.largest_group),
      variables_(variables) {}

void PtxKernel::prepare(const LaunchShape& shape) const {
    if (sizes_.shared + shape.shared_bytes > nvidia::most_shared_bytes) {
        bad_input("a group would have {} of shared memory, over the limit of {}",
                  counted(sizes_.shared + shape.shared_bytes, "byte"), with_commas(nvidia::most_shared_bytes));
    }
    if (required_group_.value_or(shape.group) != shape.group ||
        largest_group_.value_or(shape.group).count() < shape.group.count()) {
        bad_input("kernel {} does not allow groups of {} x {} x {} threads; see its .reqntid or .maxntid",
                  in_quotes(signature().name), shape.group.x, shape.group.y, shape.group.z);
    }
}

void PtxKernel::launch(const KernelCall& call, const AddressSpace& memory, VariableUse use, Watcher* watcher) const {
    const std::shared_ptr<const Regions> regions = memory.snapshot();
    const uint64_t shared_bytes = sizes_.shared + call.shape.shared_bytes;
    LaunchState state{.grid = call.shape.grid,
                      .group = call.shape.group,
                      .grouping = call.grouping,
                      .resident_groups = nvidia::resident_groups(call.shape.group.count(), shared_bytes),
                      .shared_bytes = shared_bytes,
                      .dynamic_shared_bytes = call.shape.shared_bytes,
                      .local_bytes = sizes_.local,
                      .arguments = call.arguments,
                      .constants = variables_.constants(),
                      .memory = regions.get(),
                      .watcher = watcher,
                      .timeout = call.timeout};
    std::vector<std::byte> own_variables;
    if (use == VariableUse::own_copy) {
        own_variables = variables_.globals();
        state.own_variables = {variables_.global_base(), own_variables};
    }
    executable_.run(state);
}

}  // namespace assay::model
