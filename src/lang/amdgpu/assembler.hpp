#pragma once

#include <string>

#include "lang/amd_objects/target.hpp"

namespace assay::amdgpu {

struct Assembled {
    std::string code_object;  ///< Empty if it failed.
    std::string log;          ///< With lines such as "FILE:3:7: error: invalid operand".
};

/// Whether a text has a user's macros or directives, with which a few lines can take any time.
enum class Growth { none, unbounded };

/// With comgr where it is installed, else with llvm-mc and ld.lld; cached. Throws an Error where there is neither.
Assembled assemble(const std::string& text, const Target& target, unsigned wave_size, Growth growth);

}  // namespace assay::amdgpu
