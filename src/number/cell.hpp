#pragma once

#include <string>

#include "assay/value_type.hpp"

namespace assay {

/// Bits and value, such as "3fffffff (1.9999999)".
std::string format_cell(uint64_t bits, ValueType type);

}  // namespace assay
