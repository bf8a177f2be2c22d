#pragma once

#include "frontend/option.hpp"
#include "report/accuracy_table.hpp"

namespace assay::frontend {

struct AccuracyRequest {
    std::vector<std::string> candidates;  ///< Snippets, or FILE:FUNCTION in C or C++.
    std::vector<std::string> assignments;
    std::vector<std::string> names;
    std::optional<std::string> type;                        ///< Of the operands, where no candidate is a snippet.
    Keywords keywords;                                      ///< Of `diff`.
    std::map<std::string, std::vector<std::string>> lists;  ///< Those of them that may be repeated.
};

/// All but the candidates and the assignments.
Options accuracy_options(AccuracyRequest& request);

/// Functions of the host run in a worker, as they may crash.
std::vector<MeasuredCandidate> measure_accuracy(AccuracyRequest request, const Progress& progress = {});

}  // namespace assay::frontend
