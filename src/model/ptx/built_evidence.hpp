#pragma once

#include <span>
#include <string_view>

namespace assay::model {

struct FamilyFingerprint {
    std::string_view family;
    std::string_view hash;
};

struct BuiltEvidence {
    std::span<const FamilyFingerprint> fingerprints;
    std::string_view text;  ///< That of data/hopper.evidence.
};

/// cmake/EmbedEvidence.cmake writes its definition.
extern const BuiltEvidence built_evidence;

}  // namespace assay::model
