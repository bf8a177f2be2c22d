#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "assay/device.hpp"
#include "lang/ptx/form.hpp"

namespace assay::model {

/// One line of data/hopper.evidence: what came of holding the model to one probe of the Hopper recording.
/// The file is sorted by probe, and tools/prove.cpp writes it.
struct Evidence {
    std::string probe;    ///< A form's name without hints, and perhaps a space and more words.
    std::string outcome;  ///< "exhaustive", "sampled" or "different".
    uint64_t inputs = 0;
    std::string fingerprint;  ///< Of the model that was run.
    std::string results;      ///< A hash of the recorded answers.

    static Evidence parse(std::string_view line);
    [[nodiscard]] std::string line() const;
};

/// The file as it was when this program was built.
std::string_view embedded_evidence();

/// Changes whenever the code that computes a family's results does.
std::string_view fingerprint(ptx::Family family);

/// The weakest outcome among the form's probes in `evidence`. Without any, or with one from another model, `manual`.
Verification verification_of(const ptx::Form& form, std::string_view evidence = embedded_evidence());

}  // namespace assay::model
