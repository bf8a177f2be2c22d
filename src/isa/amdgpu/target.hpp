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

/// Null for one that assay does not know.
const Target* target_with_machine(unsigned elf_machine);

}  // namespace assay::amdgpu
