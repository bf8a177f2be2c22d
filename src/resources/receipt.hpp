#pragma once

#include "resources/inspect.hpp"

namespace assay::resources {

inline constexpr std::string_view receipt_format_name = "assay-resource-receipt";
inline constexpr int receipt_format_version = 1;

/// The inspection must be of one file, with its hashes. `source` is the path of that file's source, or empty.
void write_receipt(const std::string& path, const Inspection& inspection, const std::string& source);

}  // namespace assay::resources
