#pragma once

#include <optional>

#include "isa/amdgpu/assembler.hpp"

namespace assay::amdgpu {

/// With AMD's code object manager. Nothing where that is not installed.
std::optional<Assembled> assemble_with_comgr(const std::string& text, const Target& target, unsigned wave_size);

/// It cannot be stopped, so under a LoadingLimit it runs in the assay program, which is given this and the three below.
inline constexpr std::string_view comgr_argument = "--assemble-with-comgr";
int serve_comgr(std::string_view target, std::string_view wave_size, const std::string& object_path);

}  // namespace assay::amdgpu
