#include "jobs/diff/diff_inputs.hpp"

#include <bit>

#include "lang/sweep_kernel.hpp"
#include "support/bits.hpp"
#include "support/sha256.hpp"

namespace assay {

DiffInputs::DiffInputs(Sweep sweep, Shard shard, bool is_per_thread) : sweep_(std::move(sweep)), shard_(shard) {
    constexpr uint64_t units_per_shard = 64;
    const uint64_t size = sweep_->size();
    const uint64_t unit =
        std::max(std::bit_floor(size / shard.count / units_per_shard), uint64_t{1} << smallest_block_rows_log2);
    const auto start_of = [&](uint64_t index) {
        return std::min(divide_up(size, unit) * index / shard.count * unit, size);
    };
    if (is_per_thread) {
        span_ = RowSpan{start_of(shard.index), start_of(shard.index + 1)};
    }
}

ChunkTotals DiffInputs::totals_of_span() const {
    return {sweep_->size(), sha256_hex(sweep_->description()), span_->size()};
}

ChunkTotals DiffInputs::for_each_chunk(ChunkPlan plan) const {
    plan.hash_inputs = !sweep_;
    plan.shard = span_ ? Shard{} : shard_;
    if (!sweep_) {
        return assay::for_each_chunk(*source_, plan);
    }
    const RowSpan rows = span_.value_or(RowSpan{0, sweep_->size()});
    plan.first_row = rows.first;
    const uint64_t own_rows = assay::for_each_chunk(*rows_of_sweep(*sweep_, rows.first, rows.size()), plan).own_rows;
    return {sweep_->size(), sha256_hex(sweep_->description()), own_rows};
}

}  // namespace assay
