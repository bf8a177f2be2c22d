#pragma once

#include <span>
#include <vector>

#include "lang/sass/instruction.hpp"
#include "model/hazards/explanation.hpp"

namespace assay::model::sm90 {

/// As the chip runs them. Step i of the program is word i, which decodes to instruction i.
std::vector<hazards::Meaning> meanings_of(std::span<const sass::Word> words,
                                          std::span<const sass::Instruction> instructions, const Program& program);

}  // namespace assay::model::sm90
