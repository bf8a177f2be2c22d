#pragma once

// The chip does a strong access of 16 bytes in one piece. CUB's scans rely on that to pass a flag with its value.

#include <vector>

#include "model/core/step_builder.hpp"

namespace assay::model::nvidia {

inline constexpr unsigned wide_cell_bytes = 16;

/// Each has four words, or none.
struct WideChange {
    std::vector<WordTerm> replacement;
    std::vector<WordTerm> expected;  ///< A cell that holds something else stays as it is.
};

/// Returns the four words that each lane's cell held.
std::vector<WordTerm> add_wide_access(StepBuilder& builder, Space space, Wide address, Access access,
                                      const WideChange& change);

}  // namespace assay::model::nvidia
