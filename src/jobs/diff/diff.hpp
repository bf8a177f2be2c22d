#pragma once

#include "assay/diff.hpp"
#include "io/row_source.hpp"

namespace assay {

/// `source` gives the columns of `paired_inputs`.
DiffReport diff(const Probe& a, const Probe& b, RowSource& source, const DiffOptions& options);

}  // namespace assay
