#pragma once

// What ties a line of evidence to a recorded probe.

#include <algorithm>

#include "jobs/recording/recording.hpp"
#include "lang/ptx/snippet.hpp"
#include "model/ptx/evidence.hpp"
#include "support/fail.hpp"
#include "support/sha256.hpp"

namespace assay {

/// The evidence that holding this build's model to the record would give, but for its outcome and inputs.
inline model::Evidence claim_of(const ProbeRecord& record) {
    constexpr size_t hash_digits = 8;
    const std::string key = record.spec.name.substr(0, record.spec.name.find(' '));
    const Snippet snippet = record.spec.snippet();
    const std::vector<ptx::Operation>& operations = snippet.parsed().body.operations;
    const auto tested = std::ranges::find_if(operations, [&](const ptx::Operation& operation) {
        return operation.form && name_without_hints(*operation.form) == key;
    });
    if (tested == operations.end()) {
        bad_input("probe {} does not use the form that it is named for", record.spec.name);
    }
    return {.probe = record.spec.name,
            .fingerprint = std::string(model::fingerprint(tested->form->family())),
            .results = sha256_hex(encode_record(record)).substr(0, hash_digits)};
}

inline bool bears_out(const model::Evidence& evidence, const model::Evidence& claim) {
    return evidence.outcome != "different" && evidence.fingerprint == claim.fingerprint &&
           evidence.results == claim.results;
}

}  // namespace assay
