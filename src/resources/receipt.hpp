#pragma once

#include "resources/inspect.hpp"
#include "support/files.hpp"

namespace assay::resources {

inline constexpr std::string_view receipt_format_name = "assay-resource-receipt";
inline constexpr int receipt_format_version = 1;

/// The inspection must be of one file, with its hashes. The hash of that file's source may be empty.
void write_receipt(OutputFile& output, const Inspection& inspection, const std::string& source_sha256);

}  // namespace assay::resources
