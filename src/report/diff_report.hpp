#pragma once

#include <string>

#include "jobs/diff/diff_document.hpp"

namespace assay {

/// `sections` follow the verdict.
std::string diff_as_text(const DiffReport& report, const Reproduction& reproduction, std::string_view sections = {});
std::string diff_as_json(const DiffReport& report, const Reproduction& reproduction);

Json json_of(const DiffReport& report, const Reproduction& reproduction);
Json json_of(const DiffReport& report, const DiffRange& range);

std::string_view key_for(DifferenceClass kind);
std::string_view words_for(DifferenceClass kind);

/// Only the verdict, which is the first line of the text.
std::string diff_as_line(const DiffReport& report);

/// Only the examples.
std::string diff_as_csv(const DiffReport& report);

}  // namespace assay
