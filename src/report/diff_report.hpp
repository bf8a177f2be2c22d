#pragma once

#include <string>

#include "assay/diff.hpp"

namespace assay {

/// Commands that show one differing input on each side; empty where nothing differs.
struct Reproduction {
    std::string a;
    std::string b;
};

std::string diff_as_text(const DiffReport& report, const Reproduction& reproduction);
std::string diff_as_json(const DiffReport& report, const Reproduction& reproduction);

/// Only the verdict, which is the first line of the text.
std::string diff_as_line(const DiffReport& report);

/// Only the examples.
std::string diff_as_csv(const DiffReport& report);

}  // namespace assay
