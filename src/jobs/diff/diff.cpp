#include "jobs/diff/diff.hpp"

#include <utility>

#include "jobs/common/fused_sweep.hpp"
#include "jobs/diff/fused_diff.hpp"
#include "number/columns.hpp"
#include "support/fail.hpp"
#include "support/parallel.hpp"

namespace assay {
namespace {

class Comparison {
public:
    Comparison(const Probe& a, const Probe& b, const DiffOptions& options)
        : a_(a), b_(b), options_(options), pairing_(pair_up(a.snippet(), b.snippet())) {
        validate(options);
        if (a.options().group_size != b.options().group_size) {
            bad_input("the sides have groups of {} and {} threads; give them one size", a.options().group_size,
                      b.options().group_size);
        }
        if (a.options().grouping != b.options().grouping) {
            bad_input("the sides have other clusters, or only one is cooperative; launch them alike");
        }
    }

    DiffReport of_rows(RowSource& source) {
        if (options_.path == SweepPath::fused) {
            bad_input("only generated inputs can take the fused path; leave the path automatic");
        }
        return general(DiffInputs(source, options_.shard));
    }

    DiffReport of_sweep(const SweepOptions& sweep_options) {
        const DiffInputs inputs(Sweep(pairing_.inputs, sweep_options), options_.shard,
                                a_.snippet().code().is_per_thread && b_.snippet().code().is_per_thread);
        const std::string obstacle = obstacle_to_fusing(a_, b_);
        const bool is_worthwhile = obstacle.empty() &&
                                   FusedSweep::is_worthwhile(a_.device()->info(), inputs.sweep()->size()) &&
                                   FusedSweep::kernels_for(a_.snippet())->can_run_on(*a_.device());
        if (takes_fused_path(options_.path, obstacle, is_worthwhile)) {
            if (const std::optional<Tally> tally =
                    fused_diff(a_, b_, pairing_, *inputs.sweep(), *inputs.span(), options_)) {
                return report(*tally, inputs, inputs.totals_of_span(), SweepPath::fused);
            }
            pairing_.warnings.emplace_back(fallback_warning);
        }
        return general(inputs);
    }

private:
    DiffReport general(const DiffInputs& inputs) {
        std::vector<RowComparer> comparers(thread_count(), RowComparer(a_, b_, pairing_, options_));
        const bool uses_gpu = a_.device()->info().is_hardware || b_.device()->info().is_hardware;
        const ChunkTotals totals = inputs.for_each_chunk({
            .columns = pairing_.inputs,
            .options = a_.options(),
            .bytes_per_row =
                row_bytes(pairing_.inputs) + row_bytes(a_.snippet().outputs()) + row_bytes(b_.snippet().outputs()),
            .chunk_bytes = uses_gpu ? bus_chunk_bytes : cached_chunk_bytes,
            .work = [&](const Chunk& chunk) { comparers[chunk.thread].compare(chunk.inputs, chunk.first_row); },
            .progress = options_.progress,
        });
        Tally tally;
        for (const RowComparer& comparer : comparers) {
            tally.add(comparer.tally(), options_.examples);
        }
        return report(tally, inputs, totals, SweepPath::general);
    }

    [[nodiscard]] DiffReport report(const Tally& tally, const DiffInputs& inputs, const ChunkTotals& totals,
                                    SweepPath path) const {
        DiffReport result{.input_columns = pairing_.inputs,
                          .output_columns = pairing_.outputs,
                          .exhaustive = inputs.is_exhaustive(),
                          .path = path,
                          .receipt_a = a_.receipt(),
                          .receipt_b = b_.receipt(),
                          .warnings = pairing_.warnings};
        tally.put_in(result);
        put_in(result, totals);
        return result;
    }

    const Probe& a_;
    const Probe& b_;
    const DiffOptions& options_;
    Pairing pairing_;
};

}  // namespace

DiffReport diff(const Probe& a, const Probe& b, const SweepOptions& sweep, const DiffOptions& options) {
    return Comparison(a, b, options).of_sweep(sweep);
}

DiffReport diff(const Probe& a, const Probe& b, RowSource& source, const DiffOptions& options) {
    return Comparison(a, b, options).of_rows(source);
}

DiffReport diff(const Probe& a, const Probe& b, const Rows& inputs, const DiffOptions& options) {
    const std::vector<Column> wanted = paired_inputs(a.snippet(), b.snippet());
    if (!same_widths(inputs.columns(), wanted)) {
        bad_input("the rows' columns ({}) are not as wide as the inputs ({}); make them from paired_inputs",
                  column_names(inputs.columns()), column_names(wanted));
    }
    return diff(a, b, *rows_in_memory(inputs), options);
}

}  // namespace assay
