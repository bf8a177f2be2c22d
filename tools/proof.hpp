#pragma once

// What ties a line of evidence to a recorded probe.

#include <algorithm>

#include "evidence_file.hpp"
#include "jobs/recording/recording.hpp"
#include "lang/ptx/snippet.hpp"
#include "model/ptx/evidence.hpp"
#include "model/sass/evidence.hpp"
#include "support/fail.hpp"

namespace assay {

/// The evidence that holding this build's model to the record would give, but for its outcome and inputs.
inline model::Evidence claim_of(const ProbeRecord& record) {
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
            .results = hash_of_results(encode_record(record))};
}

/// The same for every form of machine code that ran in the recordings' samples.
inline model::Evidence claim_of_forms(const std::vector<Recording>& recordings) {
    std::string records;
    for (const Recording& recording : recordings) {
        for (const ProbeRecord& record : recording.probes) {
            records += sha256_hex(encode_record(record));
        }
    }
    return {.fingerprint = std::string(model::sm90::fingerprint()), .results = hash_of_results(records)};
}

/// The same for machine code and all that was recorded of one probe.
inline model::Evidence claim_of_whole(const ProbeRecord& record) {
    return {.fingerprint = std::string(model::sm90::fingerprint()), .results = hash_of_results(encode_record(record))};
}

inline bool is_of_a_form(const model::Evidence& line) {
    return line.probe.find(' ') == std::string::npos;
}

/// Of a line for machine code that is not of a form.
inline std::string probe_of(const model::Evidence& line) {
    return line.probe.starts_with('#') ? line.probe.substr(line.probe.find(' ') + 1) : line.probe;
}

inline bool bears_out(const model::Evidence& evidence, const model::Evidence& claim) {
    return evidence.outcome != "different" && evidence.fingerprint == claim.fingerprint &&
           evidence.results == claim.results;
}

}  // namespace assay
