#pragma once

#include <string>

namespace assay::cuda {

/// The cubin that the program `ptxas` makes. An Error has its first complaint, with the line.
std::string run_ptxas(const std::string& ptxas, const std::string& ptx, const std::string& target);

}  // namespace assay::cuda
