#pragma once

#include "cli/diff_arguments.hpp"

namespace assay::cli {

/// A diff against results that the host works out, from its options to its document. It serves one comparison.
class ReferenceComparison {
public:
    /// Refuses bad input before any device is opened.
    ReferenceComparison(const DiffArguments& arguments, const Snippet& snippet);

    [[nodiscard]] DiffDocument with_function(const Probe& probe, const HostFunction& function,
                                             const Progress& progress = {}) const;
    [[nodiscard]] DiffDocument with_exact(const Probe& probe, const Progress& progress = {}) const;

    /// `origin` goes in side B's receipt.
    [[nodiscard]] DiffDocument with_reference(const Probe& probe, const Reference& reference, DeviceInfo origin) const;

private:
    [[nodiscard]] DiffOptions options_with(const Progress& progress) const;
    [[nodiscard]] DiffDocument document_of(const Probe& probe, DiffFindings findings) const;

    const DiffArguments& arguments_;
    DiffOptions options_;
    std::unique_ptr<RowSource> source_;
    DiffInputs inputs_;
};

}  // namespace assay::cli
