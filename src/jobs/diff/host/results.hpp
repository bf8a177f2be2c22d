#pragma once

#include "jobs/diff/diff_inputs.hpp"
#include "jobs/diff/host/host_function.hpp"
#include "jobs/diff/tally.hpp"

namespace assay {

ColumnBytes columns_of(const Rows& rows);

/// What gives side A's results: a probe, or else a function of the host with the snippet's operands.
struct Candidate {
    Candidate(const Probe& own) : snippet(own.snippet()), probe(&own) {}
    Candidate(const Snippet& operands, const HostFunction& own) : snippet(operands), function(&own) {}

    void run(const Rows& inputs, Rows& outputs) const;
    [[nodiscard]] Rows run(const Rows& inputs) const;
    [[nodiscard]] Receipt receipt() const { return probe != nullptr ? probe->receipt() : function->receipt(); }

    const Snippet& snippet;
    const Probe* probe = nullptr;
    const HostFunction* function = nullptr;
};

/// Called on several threads at once. Each gets rising rows.
using ResultUse = std::function<void(const Chunk& chunk, const ColumnBytes& results)>;

/// Runs the inputs through the probe, in chunks that fit a core's cache.
ChunkTotals for_each_result(const Candidate& candidate, const DiffInputs& inputs, const ResultUse& use,
                            const Progress& progress);

/// Why the GPU cannot make the inputs itself; empty if it can.
std::string obstacle_to_generating(const Probe& probe, const DiffInputs& inputs);

/// The same, but the GPU makes the inputs itself, and writes straight to the host's memory where the device allows.
ChunkTotals for_each_generated_result(const Probe& probe, const DiffInputs& inputs, const ResultUse& use,
                                      const Progress& progress);

}  // namespace assay
