#pragma once

#include <optional>
#include <string>

namespace assay::ptx {

/// The SASS of a cubin with its encodings, or nothing where nvdisasm is not found.
std::optional<std::string> disassemble(const std::string& cubin);

}  // namespace assay::ptx
