#pragma once

#include <vector>

#include "lang/ptx/body.hpp"
#include "model/hazards/explanation.hpp"

namespace assay::model {

/// By the PTX memory model. Step i of the program is operation i.
std::vector<hazards::Meaning> meanings_of(const ptx::Body& body, const Program& program);

}  // namespace assay::model
