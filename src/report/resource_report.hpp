#pragma once

#include "resources/gate.hpp"
#include "resources/occupancy.hpp"

namespace assay {

struct KernelTableOptions {
    bool with_occupancy = false;
    bool with_parameters = false;
    bool with_files = false;
};

std::string kernels_as_table(const std::vector<resources::Kernel>& kernels, const KernelTableOptions& options);

/// Occupancy against block size, for the first few.
std::string occupancy_as_svg(const std::vector<resources::Kernel>& kernels);

/// Such as "shared memory".
std::string words_for(resources::Resource resource);

std::string gate_as_text(const resources::GateResult& result);
std::string gate_as_json(const resources::GateResult& result);

}  // namespace assay
