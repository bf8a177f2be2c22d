#pragma once

#include <optional>

#include "isa/amdgpu/assembler.hpp"

namespace assay::amdgpu {

/// With AMD's code object manager, in this process. Nothing where that is not installed.
std::optional<Assembled> assemble_with_comgr(const std::string& text, const Target& target, unsigned wave_size);

}  // namespace assay::amdgpu
