#pragma once

#include "jobs/diff/diff_document.hpp"
#include "report/diff_report.hpp"

namespace assay {

std::string document_as_text(const DiffDocument& document);
Json document_as_json(const DiffDocument& document);

/// A table for a user's own tests, with side A's results: the ends and the worst of each range, or else the examples.
/// Where nothing differs, they are its corners. The names in C start with `name`.
std::string cases_as_c(const DiffDocument& document, std::string_view name = "assay");
std::string cases_as_csv(const DiffDocument& document);

/// It must have an accuracy.
std::string accuracy_as_svg(const DiffDocument& document);

/// In the order of Rounding.
inline const std::vector<std::string> rounding_names = {"nearest", "zero", "down", "up"};

/// Rows whose results are the same on both sides.
uint64_t identical_rows(const DiffReport& report);

}  // namespace assay
