#pragma once

// A rules file is Lua, with no libraries. docs/resources.md lists what it can call.

#include "resources/verdict.hpp"

namespace assay::resources {

struct Rules {
    std::string path;
    std::string text;
    std::string sha256;
};

Rules read_rules(const std::string& path);

/// A missing field, a wrong type, an overflow and a file that states no rule are Errors, with the place.
std::vector<Verdict> apply(const Rules& rules, const JsonField& receipt);

}  // namespace assay::resources
