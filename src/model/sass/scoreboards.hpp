#pragma once

// The chip does not wait for a result by itself. Each word says how long to stall, and which scoreboards to await.

#include <span>

#include "lang/sass/instruction.hpp"
#include "model/hazards/explanation.hpp"

namespace assay::model::sm90 {

/// For code that no compiler has scheduled: gives late results their tickets, and marks reads that come too soon.
void add_late_results(std::span<hazards::Meaning> meanings, std::span<const sass::Word> words,
                      std::span<const sass::Instruction> instructions, const Program& program);

/// The waits for those scoreboards that have tickets.
void add_scoreboard_waits(std::span<hazards::Meaning> meanings, std::span<const sass::Word> words,
                          std::span<const sass::Instruction> instructions);

}  // namespace assay::model::sm90
