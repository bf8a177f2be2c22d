#pragma once

// The chip does a strong access of 16 bytes in one piece. CUB's scans rely on that to pass a flag with its value.

#include <optional>
#include <vector>

#include "model/sass/builder.hpp"

namespace assay::model::sm90 {

inline constexpr unsigned wide_cell_bytes = 16;

/// Each operand starts four registers.
struct WideChange {
    std::optional<Operand> replacement;
    std::optional<Operand> expected;  ///< If given, a cell that holds something else stays as it is.
};

/// Returns the four words that each lane's cell held.
std::vector<WordTerm> add_wide_access(Builder& builder, Space space, Wide address, Access access,
                                      const WideChange& change);

}  // namespace assay::model::sm90
