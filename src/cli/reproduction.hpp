#pragma once

#include "cli/input_arguments.hpp"
#include "probe/pairing.hpp"
#include "report/diff_report.hpp"

namespace assay::cli {

/// Completes the starts of two `assay run` commands with the rows that show the report's first example.
Reproduction reproduce(Reproduction starts, const DiffReport& report, const Pairing& pairing,
                       const InputArguments& inputs);

}  // namespace assay::cli
