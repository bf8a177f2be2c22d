#pragma once

#include <string_view>

namespace assay::amdgpu {

struct Target {
    std::string_view name;
    unsigned generation;   ///< 10 for RDNA 2, 11 for RDNA 3, 12 for RDNA 4.
    unsigned elf_machine;  ///< The low byte of a code object's flags.
};

/// What "model" means for AMD's code.
inline constexpr std::string_view usual_target = "gfx1036";

inline bool is_amd(std::string_view target) {
    return target.starts_with("gfx");
}

/// Throws an Error for a target that assay does not know.
const Target& target_named(std::string_view name);

/// Whether code that was built for one target, perhaps a family's such as gfx11-generic, runs on a processor.
bool runs_on(std::string_view built_for, std::string_view processor);

/// A known processor that runs such code, or null.
const Target* target_for_code(std::string_view built_for);

/// Null for one that assay does not know.
const Target* target_with_machine(unsigned elf_machine);

}  // namespace assay::amdgpu
