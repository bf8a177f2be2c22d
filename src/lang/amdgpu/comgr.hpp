#pragma once

#include <optional>

#include "lang/amdgpu/assembler.hpp"

namespace assay::amdgpu {

/// With AMD's code object manager. Nothing where that is not installed.
std::optional<Assembled> assemble_with_comgr(const std::string& text, const Target& target, unsigned wave_size,
                                             Growth growth);

/// It cannot be stopped. So under a LoadingLimit, text that may grow goes to the assay program, which is given this
/// argument and the three below.
inline constexpr std::string_view comgr_argument = "--assemble-with-comgr";
int serve_comgr(std::string_view target, std::string_view wave_size, const std::string& folder);

}  // namespace assay::amdgpu
