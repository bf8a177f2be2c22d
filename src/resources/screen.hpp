#pragma once

#include "resources/verdict.hpp"

namespace assay::resources {

struct Screening {  // NOLINT(bugprone-exception-escape): the JSON library's moves throw nothing.
    std::vector<Verdict> verdicts;
    Json analysis;
};

/// Holds one of assay's receipts, or a Metal pipeline receipt, to the built-in rules and to those of a file, if one is
/// named. What keeps a rule from being decided is an Error.
Screening screen(const std::string& receipt_path, const std::optional<std::string>& rules_path);

}  // namespace assay::resources
