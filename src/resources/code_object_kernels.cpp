// LLVM's "User Guide for AMDGPU Backend" describes the metadata and the kernel descriptor.

#include <elf.h>

#include <map>

#include "resources/kernel_json.hpp"
#include "resources/modules.hpp"
#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::resources {
namespace {

struct Descriptor {
    uint8_t unused[48];
    uint32_t compute_pgm_rsrc1;
    uint8_t rest[12];

    [[nodiscard]] uint64_t register_blocks() const { return bit_field(compute_pgm_rsrc1, 0, 6) + 1; }
    [[nodiscard]] bool in_wgp_mode() const { return bit_field(compute_pgm_rsrc1, 29, 1) != 0; }
};

/// A code object that was linked from several has a note for each.
std::vector<std::string_view> metadata_notes(const ElfFile& elf) {
    constexpr uint32_t metadata_type = 32;
    constexpr size_t alignment = 4;
    std::vector<std::string_view> notes;
    for (const ElfFile::Section& section : elf.sections()) {
        for (std::string_view rest = section.bytes; section.type == SHT_NOTE && rest.size() >= sizeof(Elf64_Nhdr);) {
            const auto header = load<Elf64_Nhdr>(rest.data());
            const uint64_t start = sizeof header + round_up(header.n_namesz, alignment);
            if (start + header.n_descsz > rest.size()) {
                bad_input("the note at byte {} of section {} claims more than there is",
                          section.bytes.size() - rest.size(), in_quotes(section.name));
            }
            if (header.n_type == metadata_type && rest.substr(sizeof header).starts_with("AMDGPU")) {
                notes.push_back(rest.substr(start, header.n_descsz));
            }
            rest.remove_prefix(std::min<uint64_t>(rest.size(), start + round_up(header.n_descsz, alignment)));
        }
    }
    return notes;
}

/// By symbol.
std::map<std::string_view, Descriptor> read_descriptors(const ElfFile& elf) {
    std::map<std::string_view, Descriptor> descriptors;
    for (const ElfFile::Symbol& symbol : elf.symbols()) {
        if (symbol.name.ends_with(".kd") && symbol.section < elf.sections().size()) {
            const ElfFile::Section& section = elf.sections()[symbol.section];
            if (const uint64_t offset = symbol.offset - section.address;
                offset < section.bytes.size() && section.bytes.size() - offset >= sizeof(Descriptor)) {
                descriptors[symbol.name] = load<Descriptor>(&section.bytes[offset]);
            }
        }
    }
    return descriptors;
}

uint32_t amount(const JsonField& field, uint32_t lowest = 0) {
    return static_cast<uint32_t>(field.number(lowest, INT32_MAX));
}

Amount amount_in(const JsonField& entry, const std::string& key) {
    const std::optional<JsonField> field = entry.find(key);
    return field ? Amount(amount(*field)) : std::nullopt;
}

Kernel kernel_in(const JsonField& entry) {
    constexpr uint64_t longest_side = 1024;
    Kernel kernel{.symbol = entry[".name"].text()};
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
    if (const std::optional<JsonField> arguments = entry.find(".args")) {
        for (const JsonField& argument : arguments->items()) {
            if (!argument[".value_kind"].text().starts_with("hidden_")) {
                kernel.parameters.push_back({amount(argument[".offset"]), amount(argument[".size"])});
            }
        }
    }
    return kernel;
}

/// The "gfx90a:xnack-" of "amdgcn-amd-amdhsa--gfx90a:xnack-".
std::string target_in(const JsonField& metadata) {
    constexpr size_t longest_bytes = 256;
    const JsonField field = metadata["amdhsa.target"];
    const size_t start = field.text().find("gfx");
    if (start == std::string::npos || field.text().size() > longest_bytes) {
        field.fail("names no AMD GPU");
    }
    return field.text().substr(start);
}

}  // namespace

std::vector<Kernel> code_object_kernels(const ElfFile& elf) {
    constexpr unsigned abi_of_version_4 = 2;
    const std::vector<std::string_view> notes = metadata_notes(elf);
    if (notes.empty() || elf.abi_version() < abi_of_version_4) {
        unsupported("it has no metadata of AMD's code object version 4 or later; build it with a newer compiler");
    }
    const std::map<std::string_view, Descriptor> descriptors = read_descriptors(elf);
    std::vector<Kernel> kernels;
    for (const std::string_view note : notes) {
        const Json json = parse_message_pack(note, "its metadata");
        const JsonField metadata(json, "its metadata");
        for (const JsonField& entry : metadata["amdhsa.kernels"].items()) {
            const auto descriptor = descriptors.find(entry[".symbol"].text());
            if (descriptor == descriptors.end()) {
                entry[".symbol"].fail("names no kernel descriptor in the file");
            }
            // The hardware goes by the descriptor, which may ask for more registers than the code uses.
            Kernel& kernel = kernels.emplace_back(kernel_in(entry));
            kernel.target = target_in(metadata);
            const bool has_unified_registers = kernel.target.starts_with("gfx90a") ||
                                               kernel.target.starts_with("gfx94") || kernel.target.starts_with("gfx95");
            const uint64_t registers_per_block = kernel.warp_size == 32 || has_unified_registers ? 8 : 4;
            kernel.allocated_registers = descriptor->second.register_blocks() * registers_per_block;
            kernel.in_wgp_mode = descriptor->second.in_wgp_mode();
        }
    }
    return kernels;
}

}  // namespace assay::resources
