#pragma once

#include "jobs/common/chunks.hpp"

namespace assay {

struct RowSpan {
    uint64_t first = 0;
    uint64_t end = 0;

    [[nodiscard]] uint64_t size() const { return end - first; }
};

/// The inputs of a comparison, and the share of them that falls to a shard.
class DiffInputs {
public:
    /// Where threads interact, a shard takes whole chunks in turn, so that each launch is as in the whole.
    DiffInputs(Sweep sweep, Shard shard, bool is_per_thread);
    DiffInputs(RowSource& source, Shard shard) : source_(&source), shard_(shard) {}

    /// Null for rows that are given.
    [[nodiscard]] const Sweep* sweep() const { return sweep_ ? &*sweep_ : nullptr; }

    /// The shard's rows, if they are a sweep's and one after another. It starts at a block of a sweep kernel.
    [[nodiscard]] const std::optional<RowSpan>& span() const { return span_; }

    [[nodiscard]] bool is_exhaustive() const { return span_ && sweep_->is_exhaustive(); }

    /// Takes the shard's rows through the plan.
    [[nodiscard]] ChunkTotals for_each_chunk(ChunkPlan plan) const;

    /// What that would return, for a `span`.
    [[nodiscard]] ChunkTotals totals_of_span() const;

private:
    std::optional<Sweep> sweep_;
    RowSource* source_ = nullptr;
    Shard shard_;
    std::optional<RowSpan> span_;
};

}  // namespace assay
