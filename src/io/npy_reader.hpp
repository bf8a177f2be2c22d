#pragma once

#include "io/row_source.hpp"
#include "support/files.hpp"

namespace assay {

bool is_npy(InputFile& file);

/// An array of N values for one input, of N x inputs, or with a named field for each input.
std::unique_ptr<RowSource> read_npy_rows(InputFile file, const std::vector<Column>& columns);

}  // namespace assay
