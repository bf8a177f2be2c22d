#pragma once

// A shard's report as a file, and the joining of those. docs/formats.md describes it.

#include "report/diff_document.hpp"

namespace assay {

Json part_as_json(const DiffDocument& document, const DiffOptions& options);

/// The report that one run would have given. Throws an Error unless the files are each part of one job, once.
DiffDocument merge_diff_parts(const std::vector<std::string>& paths);

}  // namespace assay
