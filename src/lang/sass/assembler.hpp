#pragma once

#include <string_view>

#include "lang/sass/word_text.hpp"

namespace assay::sass {

/// Whether the text starts with an instruction in nvdisasm's notation.
bool is_assembly(std::string_view text);

/// Whether its first instruction starts with a guard, or with a name that is not a number in hex.
bool starts_with_name(std::string_view text);

/// Instructions end at a semicolon or with their line, and may have labels. Each word gets a schedule under which it
/// waits for all before it. A target that is a number counts 16 bytes for each instruction of the text.
/// Throws an Error that points into the text.
Listing assemble(const Source& source);

}  // namespace assay::sass
