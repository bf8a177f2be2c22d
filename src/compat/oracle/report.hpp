#pragma once

#include "report/row_writers.hpp"

namespace assay::compat {

/// The JSON of `oracle`. `body` is the text as it was given.
std::unique_ptr<RowWriter> make_oracle_writer(OutputFile& file, const Probe& probe, const std::string& body);

std::string oracle_validation_as_json(const AmdOptions& options, uint64_t rows, uint64_t padded_rows,
                                      uint64_t dispatches);

}  // namespace assay::compat
