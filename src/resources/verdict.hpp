#pragma once

#include "io/json_reader.hpp"

namespace assay::resources {

/// What one rule found.
struct Verdict {
    std::string name;
    std::string source;  ///< "built in", or the file and line.
    bool passed = false;
    Json numbers = Json::object();
};

}  // namespace assay::resources
