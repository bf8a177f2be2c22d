#pragma once

#include <string_view>

#include "lang/ptx/form.hpp"
#include "model/evidence/built_evidence.hpp"
#include "model/evidence/evidence.hpp"

namespace assay::model {

/// Changes whenever the code that computes a family's results does.
std::string_view fingerprint(ptx::Family family);

/// The weakest outcome among the form's probes in `evidence`, whose keys are names without hints. Without any, or with
/// one from another model, `manual`.
Verification verification_of(const ptx::Form& form, std::string_view evidence = built_evidence.of_ptx);

}  // namespace assay::model
