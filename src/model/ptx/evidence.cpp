#include "model/ptx/evidence.hpp"

#include <algorithm>
#include <optional>

namespace assay::model {

std::string_view fingerprint(ptx::Family family) {
    return built_evidence.fingerprint(name(family));
}

Verification verification_of(const ptx::Form& form, std::string_view evidence) {
    std::optional<Verification> weakest;
    for (const Evidence& found : find_evidence(evidence, name_without_hints(form))) {
        weakest = std::min(found.label(fingerprint(form.family())), weakest.value_or(Verification::exhaustive));
    }
    return weakest.value_or(Verification::manual);
}

}  // namespace assay::model
