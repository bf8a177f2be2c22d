#pragma once

#include "model/hazards/explanation.hpp"
#include "model/sass/fault_place.hpp"
#include "model/sass/variables.hpp"

namespace assay::model::sm90 {

/// What it is made from must outlive it.
hazards::Explanation explain(const sass::Cubin& cubin, const CubinData& data, const KernelCode& code,
                             const Program& program, const Recompile& with_lines);

}  // namespace assay::model::sm90
