#pragma once

#include <span>

#include "model/hazards/explanation.hpp"
#include "model/rdna/effect.hpp"

namespace assay::model::rdna {

hazards::Meaning meaning_of(const Site& site);

/// Marks the loads from LDS that wait for a flag. Step i is that of meaning i.
void mark_polls(std::span<hazards::Meaning> meanings, std::span<const Step> steps);

}  // namespace assay::model::rdna
