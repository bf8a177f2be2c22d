#pragma once

#include "lang/spirv/words.hpp"

namespace assay::spirv {

/// A warning for each kind of instruction in the module whose result Vulkan leaves undefined for some operands.
std::vector<std::string> undefined_results(const Words& words);

}  // namespace assay::spirv
