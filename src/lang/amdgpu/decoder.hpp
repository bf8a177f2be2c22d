#pragma once

// LLVM's disassembler decodes. Some bytes crash it, so it runs in a process of its own.

#include <string>
#include <vector>

#include "lang/amd_objects/target.hpp"

namespace assay::amdgpu {

struct Decoded {
    size_t offset = 0;
    size_t bytes = 0;
    std::string text;  ///< Empty for a word that is no instruction.
};

/// It covers all of the code, and is cached. Throws an Error where there is no LLVM.
std::vector<Decoded> decode(std::string_view code, const Target& target, unsigned wave_size);

/// Throws that Error now.
void require_decoder();

/// `assay --decode TARGET WAVE_SIZE` is that process. It lists its standard input.
inline constexpr std::string_view decoder_argument = "--decode";
int serve_decoder(std::string_view target, std::string_view wave_size);

}  // namespace assay::amdgpu
