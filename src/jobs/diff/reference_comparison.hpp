#pragma once

#include "jobs/diff/diff_document.hpp"
#include "jobs/diff/diff_request.hpp"

namespace assay {

/// A diff against results that the host works out, from its request to its document. It serves one comparison.
class ReferenceComparison {
public:
    /// Refuses bad input before any device is opened.
    ReferenceComparison(const DiffRequest& request, const Snippet& snippet);

    [[nodiscard]] DiffDocument with_function(const Probe& probe, const HostFunction& function,
                                             const Progress& progress = {}) const;
    [[nodiscard]] DiffDocument with_exact(const Candidate& candidate, const Progress& progress = {}) const;

    /// `origin` goes in side B's receipt.
    [[nodiscard]] DiffDocument with_reference(const Probe& probe, const Reference& reference, DeviceInfo origin) const;

private:
    [[nodiscard]] DiffOptions options_with(const Progress& progress) const;
    [[nodiscard]] DiffDocument document_of(const Probe& probe, DiffFindings findings) const;

    const DiffRequest& request_;
    std::unique_ptr<RowSource> source_;
    DiffInputs inputs_;
};

}  // namespace assay
