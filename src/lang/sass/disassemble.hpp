#pragma once

#include <optional>
#include <string>

namespace assay::sass {

/// The SASS of a cubin with its encodings, or nothing where nvdisasm is not found.
std::optional<std::string> disassemble(const std::string& cubin);

/// Only the words of its kernels, a line each with its offset.
std::string list_words(const std::string& cubin);

}  // namespace assay::sass
