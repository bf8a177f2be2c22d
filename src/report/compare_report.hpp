#pragma once

#include "jobs/compare/compare.hpp"

namespace assay {

std::string comparisons_as_text(const std::vector<replay::ArrayComparison>& comparisons);
std::string comparisons_as_json(const std::vector<replay::ArrayComparison>& comparisons);

/// A map of where each differs.
std::string comparisons_as_svg(const std::vector<replay::ArrayComparison>& comparisons);

/// Such as "alloc-2.bin: 5 of 4,096 elements differ".
std::string verdict_of(const replay::ArrayComparison& comparison);

}  // namespace assay
