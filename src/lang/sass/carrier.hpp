#pragma once

#include "lang/sass/snippet.hpp"

namespace assay::sass {

inline constexpr unsigned carrier_pointers = 4;

/// All the registers that a thread of such a group can have.
unsigned registers_for(uint32_t group_size);

/// Loads a row a thread, runs the snippet's words, and stores the outputs.
/// The kernel takes the addresses of two scratch buffers, then of the inputs and of the outputs, as Rows.
/// A model's registers start at zero, so it need not clear them.
std::vector<Word> carrier_words(const ParsedSnippet& snippet, uint32_t group_size, bool clears_registers = true);

}  // namespace assay::sass
