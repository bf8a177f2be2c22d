#include "lang/amd_objects/code_object.hpp"
#include "resources/kernel_json.hpp"
#include "resources/modules.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::resources {
namespace {

uint32_t amount(const JsonField& field, uint32_t lowest = 0) {
    return static_cast<uint32_t>(field.number(lowest, INT32_MAX));
}

Amount amount_in(const JsonField& entry, const std::string& key) {
    const std::optional<JsonField> field = entry.find(key);
    return field ? Amount(amount(*field)) : std::nullopt;
}

Kernel kernel_in(const JsonField& entry) {
    constexpr uint64_t longest_side = 1024;
    Kernel kernel;
    kernel.registers = amount(entry[".vgpr_count"]);
    kernel.scalar_registers = amount(entry[".sgpr_count"]);
    kernel.accumulator_registers = amount_in(entry, ".agpr_count");
    kernel.static_shared_bytes = amount(entry[".group_segment_fixed_size"]);
    kernel.stack_bytes = amount(entry[".private_segment_fixed_size"]);
    kernel.parameter_bytes = amount(entry[".kernarg_segment_size"]);
    kernel.thread_bound = amount(entry[".max_flat_workgroup_size"], 1);
    kernel.warp_size = read_warp_size(entry[".wavefront_size"]);
    kernel.vector_spills = amount_in(entry, ".vgpr_spill_count");
    kernel.scalar_spills = amount_in(entry, ".sgpr_spill_count");
    if (kernel.vector_spills && kernel.scalar_spills) {
        kernel.spills = *kernel.vector_spills + *kernel.scalar_spills;
    }
    if (const std::optional<JsonField> flag = entry.find(".uses_dynamic_stack")) {
        kernel.has_dynamic_stack = flag->flag();
    }
    if (const std::optional<JsonField> sides = entry.find(".reqd_workgroup_size")) {
        const auto side = [&](size_t index) { return sides->item(index).number(0, longest_side); };
        if (const uint64_t threads = side(0) * side(1) * side(2); threads != 0) {
            kernel.required_threads = threads;
        }
    }
    return kernel;
}

}  // namespace

std::vector<Kernel> code_object_kernels(std::string_view bytes) {
    const amdgpu::CodeObject object(bytes);
    const std::string& target = object.target();
    const bool has_unified_registers =
        target.starts_with("gfx90a") || target.starts_with("gfx94") || target.starts_with("gfx95");
    std::vector<Kernel> kernels;
    for (const amdgpu::CodeKernel& source : object.kernels()) {
        const std::optional<JsonField>& entry = object.metadata_of(kernels.size());
        if (!entry) {
            unsupported("kernel {} has no metadata, which gives its resources; add an .amdgpu_metadata block",
                        in_quotes(source.signature.name));
        }
        Kernel& kernel = kernels.emplace_back(kernel_in(*entry));
        kernel.symbol = source.signature.name;
        kernel.target = target;
        kernel.parameters = source.signature.parameters;

        // The hardware goes by the descriptor, which may ask for more registers than the code uses.
        kernel.allocated_registers =
            source.descriptor.register_blocks() * (kernel.warp_size == 32 || has_unified_registers ? 8 : 4);
        kernel.in_wgp_mode = source.descriptor.in_wgp_mode();
    }
    return kernels;
}

}  // namespace assay::resources
