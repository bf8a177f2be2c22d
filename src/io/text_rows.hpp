#pragma once

#include "io/row_source.hpp"
#include "support/files.hpp"

namespace assay {

/// A row a line, with # comments, and perhaps a header of names under a title.
std::unique_ptr<RowSource> read_text_rows(InputFile file, const std::vector<Column>& columns, bool bare_hex);

}  // namespace assay
