#pragma once

#include <optional>
#include <string>

namespace assay::sass {

/// The SASS of a cubin's kernels with their encodings. Nothing unless it is for Hopper, and every word is in the table.
std::optional<std::string> list_instructions(const std::string& cubin);

/// The same for any cubin, from nvdisasm. Nothing where that is not found.
std::optional<std::string> disassemble(const std::string& cubin);

/// Only the words of its kernels, a line each with its offset.
std::string list_words(const std::string& cubin);

}  // namespace assay::sass
