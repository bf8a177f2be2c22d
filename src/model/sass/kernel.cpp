#include "model/sass/kernel.hpp"

#include <algorithm>
#include <memory>
#include <string_view>
#include <vector>

#include "lang/sass/cubin_records.hpp"
#include "model/nvidia/hopper.hpp"
#include "model/sass/banks.hpp"
#include "model/sass/linker.hpp"
#include "support/demangle.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::model::sm90 {
namespace {

using sass::Attribute;

/// The section starts with the bytes that the chip reserves.
KernelSignature signature_with_shared(const sass::Cubin::Kernel& kernel) {
    KernelSignature signature = kernel.signature;
    const uint64_t size = kernel.shared == nullptr ? 0 : kernel.shared->size;
    signature.static_shared_bytes = std::min<uint64_t>(size - std::min(size, nvidia::first_shared_address), UINT32_MAX);
    return signature;
}

std::optional<Dim3> group_stated(const sass::Cubin::Kernel& kernel, Attribute wanted) {
    std::optional<Dim3> group;
    sass::for_each_record(kernel.info, [&](Attribute attribute, std::string_view value) {
        group = attribute == wanted && value.size() == sizeof(Dim3) ? std::optional(load<Dim3>(value.data())) : group;
    });
    return group;
}

}  // namespace

SassKernel::SassKernel(const sass::Cubin& cubin, const sass::Cubin::Kernel& kernel, const CubinData& data,
                       const Recompile& with_lines)
    : RunnableKernel(signature_with_shared(kernel)),
      cubin_(cubin),
      data_(data),
      with_lines_(with_lines),
      code_(link(cubin, kernel, data)),
      required_group_(group_stated(kernel, Attribute::reqntid)),
      largest_group_(group_stated(kernel, Attribute::max_threads)),
      executable_(lowered()) {
    if (group_stated(kernel, Attribute::cluster_size).value_or(Dim3{}).count() != 1) {
        unsupported("kernel {} needs clusters, which the model lacks; run it on a GPU",
                    in_quotes(demangle(signature().name)));
    }
}

Program SassKernel::lowered() const {
    try {
        return lower(code_);
    } catch (const Error& error) {
        throw placed(error, cubin_, code_, with_lines_);
    }
}

void SassKernel::prepare(const LaunchShape& shape) const {
    if (const uint64_t bytes = signature().static_shared_bytes + shape.shared_bytes;
        bytes > nvidia::most_shared_bytes) {
        bad_input("a group would have {} of shared memory, over the limit of {}", counted(bytes, "byte"),
                  with_commas(nvidia::most_shared_bytes));
    }
    if (required_group_.value_or(shape.group) != shape.group ||
        largest_group_.value_or(shape.group).count() < shape.group.count()) {
        bad_input("kernel {} does not allow groups of {} x {} x {} threads; see its launch bounds",
                  in_quotes(signature().name), shape.group.x, shape.group.y, shape.group.z);
    }
}

void SassKernel::launch(const KernelCall& call, const AddressSpace& memory, VariableUse use, Watcher* watcher) const {
    const std::shared_ptr<const Regions> regions = memory.snapshot();
    const uint64_t shared_bytes = signature().static_shared_bytes + call.shape.shared_bytes;
    const std::vector<std::byte> bank = launch_constants(call, code_.local_bytes);
    LaunchState state{
        .grid = call.shape.grid,
        .group = call.shape.group,
        .grouping = call.grouping,
        .resident_groups = nvidia::resident_groups(call.shape.group.count(), shared_bytes),
        .shared_bytes = shared_bytes,
        .dynamic_shared_bytes = call.shape.shared_bytes,
        .local_bytes = code_.local_bytes,
        .arguments = bank,
        .constants = data_.constant_variables(),
        .memory = regions.get(),
        .origin_of_address = [&](uint64_t address) { return origin_of(address, signature(), call.arguments); },
        .watcher = watcher,
        .timeout = call.timeout};
    std::vector<std::byte> own_variables;
    if (use == VariableUse::own_copy) {
        own_variables = data_.globals();
        state.own_variables = {data_.global_base(), own_variables};
    }
    try {
        executable_.run(state);
    } catch (const Error& error) {
        throw placed(error, cubin_, code_, with_lines_);
    }
}

}  // namespace assay::model::sm90
