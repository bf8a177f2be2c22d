#include "model/nvidia/kernel.hpp"

#include <array>
#include <memory>
#include <vector>

#include "model/nvidia/hopper.hpp"
#include "runtime/launch.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::model::nvidia {

LaunchShape HopperKernel::full_shape(LaunchShape shape) const {
    shape.grouping.cluster = shape.grouping.cluster ? shape.grouping.cluster : bounds_.required_cluster;
    return shape;
}

void HopperKernel::require_fitting_cluster(const LaunchShape& shape) const {
    const std::optional<Dim3>& cluster = shape.grouping.cluster;
    const std::optional<Dim3>& required = bounds_.required_cluster;
    if (!cluster && bounds_.needs_cluster) {
        fail(Status::invalid_cluster_size, "kernel {} must be launched in clusters; state their size",
             in_quotes(signature().name));
    }
    if (required && cluster != required) {
        fail(Status::invalid_cluster_size, "kernel {} allows only clusters of {} x {} x {} groups",
             in_quotes(signature().name), required->x, required->y, required->z);
    }
    if (cluster && bounds_.largest_cluster && cluster->count() > *bounds_.largest_cluster) {
        fail(Status::invalid_cluster_size, "kernel {} allows only clusters of up to {}", in_quotes(signature().name),
             counted(*bounds_.largest_cluster, "group"));
    }
    validate_shape(shape);
}

void HopperKernel::prepare(const LaunchShape& shape) const {
    const uint64_t shared_bytes = signature().static_shared_bytes + shape.shared_bytes;
    if (shared_bytes > most_shared_bytes) {
        bad_input("a group would have {} of shared memory, over the limit of {}", counted(shared_bytes, "byte"),
                  with_commas(most_shared_bytes));
    }
    if (bounds_.required_group.value_or(shape.group) != shape.group ||
        bounds_.largest_group.value_or(shape.group).count() < shape.group.count()) {
        bad_input(
            "kernel {} does not allow groups of {} x {} x {} threads; see its launch bounds, .reqntid or .maxntid",
            in_quotes(signature().name), shape.group.x, shape.group.y, shape.group.z);
    }
    if (resident_groups(shape, shared_bytes, bounds_.registers) == 0) {
        fail(Status::out_of_resources,
             "kernel {} needs {} registers a thread, too many for groups of {}; make them smaller",
             in_quotes(signature().name), bounds_.registers, counted(shape.group.count(), "thread"));
    }
    require_fitting_cluster(full_shape(shape));
}

void HopperKernel::run(const Executable& executable, LaunchState state, const KernelCall& call,
                       const AddressSpace& memory, VariableUse use, Globals globals) const {
    const LaunchShape shape = full_shape(call.shape);
    const std::shared_ptr<const Regions> regions = memory.snapshot();
    state.grid = shape.grid;
    state.group = shape.group;
    state.grouping = shape.grouping;
    state.shared_bytes = signature().static_shared_bytes + shape.shared_bytes;
    state.dynamic_shared_bytes = shape.shared_bytes;
    state.resident_groups = resident_groups(shape, state.shared_bytes, bounds_.registers);
    state.memory = regions.get();
    state.heap = &memory.heap();
    state.output = call.output;
    state.timeout = call.timeout;
    state.is_alone = call.is_alone;

    // As the driver leaves it: its size, and then the grid's barrier.
    std::array<uint32_t, 4> workspace = {sizeof workspace, 0, 1, 0};
    if (shape.grouping.is_cooperative) {
        state.workspace = {workspace_address, std::as_writable_bytes(std::span(workspace))};
    }
    std::vector<std::byte> own_variables;
    std::optional<Heap> own_heap;
    if (use == VariableUse::own_copy) {
        own_variables.assign(globals.bytes.begin(), globals.bytes.end());
        state.own_variables = {globals.base, own_variables};
        state.heap = &own_heap.emplace(AddressSpace::heap_base);
        state.output = stderr;  // The caller's own output is its answer.
    }
    executable.run(state);
}

}  // namespace assay::model::nvidia
