#pragma once

#include "assay/probe.hpp"
#include "io/json_reader.hpp"

namespace assay {

/// Of every command's JSON. Within a version, keys are only ever added.
inline constexpr int json_schema_version = 1;

Json json_of(const DeviceInfo& device);
Json json_of(const Receipt& receipt);
Json json_of(const std::vector<Column>& columns);

/// An object of lower-case hex strings, by column name.
Json json_of_bits(const std::vector<Column>& columns, const std::vector<uint64_t>& bits);

/// One of the "rows" of `run`.
Json json_of_row(const Rows& inputs, const Rows& outputs, size_t row);

/// Bytes that are not UTF-8 are replaced. A negative `indent` gives one line.
std::string json_text(const Json& value, int indent = 2);

}  // namespace assay
