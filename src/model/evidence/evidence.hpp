#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "assay/device.hpp"

namespace assay::model {

/// One line of a file of evidence: what came of holding a model to a GPU's recording. The file is sorted.
struct Evidence {
    std::string probe;    ///< A key, such as a form's name, and perhaps a space and more words.
    std::string outcome;  ///< "exhaustive", "sampled" or "different".
    uint64_t inputs = 0;
    std::string fingerprint;  ///< Of the model that was run.
    std::string results;      ///< A hash of the recorded answers.

    static Evidence parse(std::string_view line);
    [[nodiscard]] std::string line() const;

    /// What it earns for the model with that fingerprint.
    [[nodiscard]] Verification label(std::string_view model) const;
};

/// The lines of a file that have that key.
std::vector<Evidence> find_evidence(std::string_view file, const std::string& key);

}  // namespace assay::model
