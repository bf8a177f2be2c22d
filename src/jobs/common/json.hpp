#pragma once

#include "assay/probe.hpp"
#include "io/json_writer.hpp"
#include "lang/origin.hpp"

namespace assay {

Json json_of(const std::vector<Column>& columns);

/// An object of lower-case hex strings, by column name.
Json json_of_bits(const std::vector<Column>& columns, const std::vector<uint64_t>& bits);

/// One of the "rows" of `run`.
Json json_of_row(const Rows& inputs, const Rows& outputs, size_t row);

}  // namespace assay
