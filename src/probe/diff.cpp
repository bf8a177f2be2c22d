#include "probe/diff.hpp"

#include <numeric>
#include <utility>

#include "number/columns.hpp"
#include "probe/chunks.hpp"
#include "probe/fused_diff.hpp"
#include "probe/fused_sweep.hpp"
#include "support/fail.hpp"
#include "support/parallel.hpp"
#include "support/sha256.hpp"

namespace assay {
namespace {

class Comparison {
public:
    Comparison(const Probe& a, const Probe& b, const DiffOptions& options)
        : a_(a), b_(b), options_(options), pairing_(pair_up(a.snippet(), b.snippet())) {
        if (options.examples > DiffOptions::most_examples) {
            bad_input("{} examples are over the limit of {}", options.examples, DiffOptions::most_examples);
        }
        if (a.options().group_size != b.options().group_size) {
            bad_input("the sides have groups of {} and {} threads; give them one size", a.options().group_size,
                      b.options().group_size);
        }
    }

    DiffReport of_rows(RowSource& source) {
        if (options_.path == SweepPath::fused) {
            bad_input("only generated inputs can take the fused path; leave the path automatic");
        }
        const auto [tally, totals] = general(source, true);
        return report(tally, totals);
    }

    DiffReport of_sweep(const SweepOptions& sweep_options) {
        const Sweep sweep(pairing_.inputs, sweep_options);
        std::optional<Tally> tally;
        if (should_fuse(sweep)) {
            tally = fused_diff(a_, b_, pairing_, sweep, options_);
            if (!tally) {
                pairing_.warnings.emplace_back(
                    "the compiler treats a snippet differently inside the sweep kernel than on its own, so the sweep "
                    "was done again on the general path");
            }
        }
        DiffReport result = report(tally ? *tally : general(*rows_of_sweep(sweep), false).first,
                                   {sweep.size(), sha256_hex(sweep.description())});
        result.path = tally ? SweepPath::fused : SweepPath::general;
        result.exhaustive =
            sweep.is_exhaustive() && a_.snippet().code().is_per_thread && b_.snippet().code().is_per_thread;
        return result;
    }

private:
    [[nodiscard]] bool should_fuse(const Sweep& sweep) const {
        const std::string obstacle = obstacle_to_fusing(a_, b_);
        if (options_.path == SweepPath::automatic) {
            return obstacle.empty() && FusedSweep::is_worthwhile(a_.device()->info(), sweep.size());
        }
        if (options_.path == SweepPath::fused && !obstacle.empty()) {
            bad_input("the fused path cannot be taken: {}; leave the path automatic", obstacle);
        }
        return options_.path == SweepPath::fused;
    }

    std::pair<Tally, ChunkTotals> general(RowSource& source, bool hash_inputs) {
        std::vector<RowComparer> comparers(thread_count(), RowComparer(a_, b_, pairing_, options_));
        const bool uses_gpu = a_.device()->info().is_hardware || b_.device()->info().is_hardware;
        const ChunkPlan plan{
            .columns = pairing_.inputs,
            .group_size = a_.options().group_size,
            .bytes_per_row =
                row_bytes(pairing_.inputs) + row_bytes(a_.snippet().outputs()) + row_bytes(b_.snippet().outputs()),
            .chunk_bytes = uses_gpu ? bus_chunk_bytes : cached_chunk_bytes,
            .hash_inputs = hash_inputs,
            .work = [&](const Chunk& chunk) { comparers[chunk.thread].compare(chunk.inputs, chunk.first_row); },
            .progress = options_.progress,
        };
        const ChunkTotals totals = for_each_chunk(source, plan);
        Tally tally;
        for (const RowComparer& comparer : comparers) {
            tally.add(comparer.tally(), options_.examples);
        }
        return {tally, totals};
    }

    [[nodiscard]] DiffReport report(const Tally& tally, const ChunkTotals& totals) const {
        DiffReport result{.input_columns = pairing_.inputs,
                          .output_columns = pairing_.outputs,
                          .inputs = totals.rows,
                          .different = std::accumulate(tally.classes.begin() + 1, tally.classes.end(), uint64_t{0}),
                          .classes = tally.classes,
                          .ulp_histogram = tally.ulp_histogram,
                          .worst = tally.worst,
                          .examples = tally.examples,
                          .receipt_a = a_.receipt(),
                          .receipt_b = b_.receipt(),
                          .warnings = pairing_.warnings};
        result.receipt_a.inputs_sha256 = result.receipt_b.inputs_sha256 = totals.inputs_sha256;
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
