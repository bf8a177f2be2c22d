#pragma once

// A snippet against results that the host works out.

#include "jobs/diff/host/accuracy.hpp"
#include "jobs/diff/host/host_function.hpp"

namespace assay {

/// A report, with what only some comparisons find.
struct DiffFindings {
    DiffReport report;
    std::optional<RangeMap> ranges;
    std::optional<Accuracy> accuracy;

    /// Takes in another shard's.
    void add(const DiffFindings& other, size_t most_examples);
};

/// Fills `outputs`, which has the snippet's columns and as many rows. Threads call it at once.
using Reference = std::function<void(const Rows& inputs, Rows& outputs)>;

/// Side B's receipt is left for the caller.
DiffFindings diff(const Probe& probe, const Reference& reference, const DiffInputs& inputs, const DiffOptions& options);

DiffFindings diff(const Probe& probe, const HostFunction& function, const DiffInputs& inputs,
                  const DiffOptions& options);

/// Against the correctly rounded results.
DiffFindings diff(const Candidate& candidate, const ExactFunction& function, Rounding rounding,
                  const DiffInputs& inputs, const DiffOptions& options);

}  // namespace assay
