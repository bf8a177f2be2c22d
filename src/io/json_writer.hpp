#pragma once

#include <functional>

#include "io/json_reader.hpp"
#include "support/files.hpp"

namespace assay {

/// Of every command's JSON. Within a version, keys are only ever added.
inline constexpr int json_schema_version = 1;

/// Bytes that are not UTF-8 are replaced. A negative `indent` gives one line.
std::string json_text(const Json& value, int indent = 2);

/// Writes the object `head`, with a last member that is a long array: an item a line, and never all in memory.
/// Threads call `item` at once.
void write_json_list(OutputFile& file, const Json& head, const std::string& key, size_t count,
                     const std::function<Json(size_t)>& item);

}  // namespace assay
