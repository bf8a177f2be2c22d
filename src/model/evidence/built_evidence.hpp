#pragma once

#include <algorithm>
#include <span>
#include <string_view>

namespace assay::model {

struct Fingerprint {
    std::string_view subject;  ///< A family of PTX's instructions, or "sass".
    std::string_view hash;
};

struct BuiltEvidence {
    std::span<const Fingerprint> fingerprints;
    std::string_view of_ptx;           ///< The text of data/hopper.evidence.
    std::string_view of_machine_code;  ///< That of data/sass.evidence.

    [[nodiscard]] std::string_view fingerprint(std::string_view subject) const {
        return std::ranges::find(fingerprints, subject, &Fingerprint::subject)->hash;
    }
};

/// cmake/EmbedEvidence.cmake writes its definition.
extern const BuiltEvidence built_evidence;

}  // namespace assay::model
