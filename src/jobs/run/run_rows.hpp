#pragma once

#include "jobs/common/chunks.hpp"

namespace assay {

/// Runs all of `source`, and hands each chunk's results to `deliver` in order.
Receipt run_rows(const Probe& probe, RowSource& source,
                 const std::function<void(const Rows& inputs, const Rows& outputs)>& deliver,
                 const Progress& progress = {});

}  // namespace assay
