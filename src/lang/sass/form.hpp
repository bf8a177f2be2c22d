#pragma once

#include <set>
#include <span>
#include <string>

#include "lang/sass/instruction.hpp"

namespace assay::sass {

/// What evidence is kept by: the mnemonic with its modifiers and any special register, but without hints or a scope,
/// which no answer of a kernel without races depends on.
std::string form_of(const Instruction& instruction);

/// Only a scoreboard tells when its result is there.
bool writes_late(const Instruction& instruction);

/// Those of the words that the table explains. Any other word's form is "unknown".
std::set<std::string> forms_in(std::span<const Word> words);

}  // namespace assay::sass
