#include "jobs/diff/fused_diff.hpp"

#include <algorithm>

#include "jobs/common/fused_sweep.hpp"

namespace assay {
namespace {

/// What the kernel found, with rows known only by their numbers.
struct Findings {
    DiffCounts counts;
    BlockWorst worst;
};

Findings run_kernel(const Probe& a, const Probe& b, const Pairing& pairing, const Sweep& sweep, RowSpan span,
                    const DiffOptions& options) {
    const SweepKernels& kernels = *FusedSweep::kernels_for(a.snippet());
    FusedSweep fused(a, kernels.for_diff({a, pairing.a}, {b, pairing.b}, pairing.outputs, sweep, options.tolerance),
                     std::min(kernels.first_rows_log2(a.snippet()), kernels.first_rows_log2(b.snippet())));
    Findings findings;
    std::ranges::fill(findings.counts.examples, DiffCounts::no_example);
    std::vector<BlockWorst> worsts;
    const auto each_launch = [&](Launch& launch, uint64_t rows_done) {
        worsts.resize(launch.grid.x);
        launch.add_buffer({std::as_writable_bytes(std::span(&findings.counts, 1))});
        launch.add_buffer({std::as_writable_bytes(std::span(worsts)), Buffer::Use::output, true});
        fused.run(launch);
        for (const BlockWorst& worst : worsts) {
            findings.worst = worst.ulp > findings.worst.ulp ? worst : findings.worst;
        }
        if (options.progress) {
            options.progress(rows_done - span.first, span.size());
        }
    };
    fused.cover(span.first, span.first + FusedSweep::coverable(span.size()), largest_block_rows_log2, options.examples,
                each_launch);
    return findings;
}

/// Runs the given rows through the general path, and tallies them under their own numbers.
Tally rerun(const Probe& a, const Probe& b, const Pairing& pairing, const Sweep& sweep, DiffOptions options,
            std::span<const uint64_t> numbers) {
    Rows rows(pairing.inputs, numbers.size());
    Rows one(pairing.inputs, 1);
    for (size_t row = 0; row < numbers.size(); ++row) {
        sweep.fill(numbers[row], one);
        for (size_t column = 0; column < pairing.inputs.size(); ++column) {
            rows.set(row, column, one.get(0, column));
        }
    }
    options.examples = numbers.size();
    RowComparer comparer(a, b, pairing, options);
    comparer.compare(rows, 0);
    Tally tally = comparer.tally();
    for (DiffExample& example : tally.examples) {
        example.index = numbers[example.index];
    }
    if (tally.worst) {
        tally.worst->index = numbers[tally.worst->index];
    }
    return tally;
}

}  // namespace

std::string obstacle_to_fusing(const Probe& a, const Probe& b) {
    if (a.device() != b.device()) {
        return "the sides are on two devices";
    }
    const SweepKernels* kernels = FusedSweep::kernels_for(a.snippet());
    if (kernels == nullptr || kernels != FusedSweep::kernels_for(b.snippet())) {
        return "a snippet is a whole module, has globals other than functions, or is in a language that has none";
    }
    if (!have_same_modes(a.options(), b.options())) {
        return "the sides have two sets of modes";
    }
    if (a.options().opt_level != b.options().opt_level) {
        return "the sides have two optimisation levels";
    }
    if (!a.snippet().code().is_per_thread || !b.snippet().code().is_per_thread) {
        return "a snippet uses memory, other threads, special registers or an unknown instruction";
    }
    return {};
}

std::optional<Tally> fused_diff(const Probe& a, const Probe& b, const Pairing& pairing, const Sweep& sweep,
                                RowSpan span, const DiffOptions& options) {
    const Findings findings = run_kernel(a, b, pairing, sweep, span, options);
    Tally tally;
    for (size_t kind = 0; kind < difference_classes; ++kind) {
        for (size_t bin = 0; bin < DiffCounts::bins; ++bin) {
            tally.classes[kind] += findings.counts.inputs[kind][bin];
            if (bin < DiffReport::ulp_bins) {
                tally.ulp_histogram[bin] += findings.counts.inputs[kind][bin];
            }
        }
    }

    const std::span all_slots(findings.counts.examples);
    const std::span examples(all_slots.begin(), std::ranges::find(all_slots, DiffCounts::no_example));
    tally.examples = rerun(a, b, pairing, sweep, options, examples).examples;
    if (findings.worst.ulp != 0) {
        tally.worst = rerun(a, b, pairing, sweep, options, {&findings.worst.row, 1}).worst;
    }
    if (tally.examples.size() != examples.size() || (tally.worst ? tally.worst->ulp : 0) != findings.worst.ulp) {
        return std::nullopt;
    }

    const uint64_t covered = span.first + FusedSweep::coverable(span.size());
    Rows rest(pairing.inputs, span.end - covered);
    sweep.fill(covered, rest);
    RowComparer comparer(a, b, pairing, options);
    comparer.compare(rest, covered);
    tally.add(comparer.tally(), options.examples);
    return tally;
}

}  // namespace assay
