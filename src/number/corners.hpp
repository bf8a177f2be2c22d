#pragma once

#include <cstdint>
#include <vector>

#include "assay/value_type.hpp"

namespace assay {

/// The values at which arithmetic on a type changes its behaviour, by rising bits.
/// Random sweeps draw on them, so recordings depend on this list: it cannot change.
std::vector<uint64_t> corner_values(ValueType type);

}  // namespace assay
