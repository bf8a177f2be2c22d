#include "jobs/diff/host/host_diff.hpp"

#include "jobs/common/fused_sweep.hpp"
#include "jobs/diff/tally.hpp"
#include "support/fail.hpp"
#include "support/parallel.hpp"

namespace assay {
namespace {

class HostComparison {
public:
    /// Like a Reference, but it also sees the chunk's place and the probe's results.
    using Answer = std::function<void(const Chunk& chunk, const ColumnBytes& results, Rows& outputs)>;

    HostComparison(const Candidate& candidate, const DiffInputs& inputs, const DiffOptions& options)
        : candidate_(candidate), inputs_(inputs), options_(options) {
        validate(options);
        if (candidate.snippet.inputs().empty() || candidate.snippet.outputs().empty()) {
            bad_input("the snippet needs an input and an output to compare; name some with --in and --out");
        }
        cells_.emplace(candidate.snippet.inputs(), inputs.sweep());
    }

    [[nodiscard]] const InputCells& cells() const { return *cells_; }

    /// `start` is called before each pass over the inputs.
    DiffFindings run(
        const Answer& answer, const std::function<void()>& start = [] {}) {
        const bool generates = should_generate();
        start();
        DiffFindings findings = pass(answer, generates);
        if (generates && !is_confirmed(findings.report)) {
            start();
            findings = pass(answer, false);
            findings.report.warnings.emplace_back(fallback_warning);
        }
        return findings;
    }

private:
    [[nodiscard]] bool should_generate() const {
        const std::string obstacle = candidate_.probe == nullptr ? "side A runs on the host"
                                                                 : obstacle_to_generating(*candidate_.probe, inputs_);
        return takes_fused_path(
            options_.path, obstacle,
            obstacle.empty() && FusedSweep::is_worthwhile(candidate_.probe->device()->info(), inputs_.sweep()->size()));
    }

    [[nodiscard]] DiffFindings pass(const Answer& answer, bool generates) const {
        const std::vector<Column>& columns = candidate_.snippet.outputs();
        std::vector<Tallier> talliers(thread_count(), Tallier(columns, options_, RangeMap(*cells_)));
        std::vector<Rows> outputs(thread_count(), Rows(columns, 0));
        const ResultUse use = [&](const Chunk& chunk, const ColumnBytes& results) {
            Rows& expected = outputs[chunk.thread];
            expected.reset(chunk.inputs.size());
            answer(chunk, results, expected);
            talliers[chunk.thread].compare(chunk.inputs, chunk.first_row, results, columns_of(expected));
        };
        const ChunkTotals totals = generates
                                       ? for_each_generated_result(*candidate_.probe, inputs_, use, options_.progress)
                                       : for_each_result(candidate_, inputs_, use, options_.progress);

        Tally tally;
        RangeMap ranges(*cells_);
        for (const Tallier& tallier : talliers) {
            tally.add(tallier.tally(), options_.examples);
            ranges.add(*tallier.ranges());
        }
        DiffReport report{.input_columns = candidate_.snippet.inputs(),
                          .output_columns = columns,
                          .exhaustive = inputs_.is_exhaustive(),
                          .path = generates ? SweepPath::fused : SweepPath::general,
                          .receipt_a = candidate_.receipt()};
        tally.put_in(report);
        put_in(report, totals);
        return {std::move(report), std::move(ranges)};
    }

    /// Whether the snippet on its own gives what the report shows of it.
    [[nodiscard]] bool is_confirmed(const DiffReport& report) const {
        std::vector<DiffExample> shown = report.examples;
        if (report.worst) {
            shown.push_back(*report.worst);
        }
        return std::ranges::all_of(shown, [&](const DiffExample& example) {
            Rows row(candidate_.snippet.inputs(), 1);
            inputs_.sweep()->fill(example.index, row);
            return candidate_.run(row).row(0) == example.a;
        });
    }

    Candidate candidate_;
    const DiffInputs& inputs_;
    const DiffOptions& options_;
    std::optional<InputCells> cells_;
};

}  // namespace

void DiffFindings::add(const DiffFindings& other, size_t most_examples) {
    Tally tally = Tally::of(report);
    tally.add(Tally::of(other.report), most_examples);
    tally.put_in(report);
    report.inputs += other.report.inputs;
    if (ranges && other.ranges) {
        ranges->add(*other.ranges);
    }
    if (accuracy && other.accuracy) {
        accuracy->add(*other.accuracy);
    }
}

DiffFindings diff(const Probe& probe, const Reference& reference, const DiffInputs& inputs,
                  const DiffOptions& options) {
    return HostComparison(probe, inputs, options).run([&](const Chunk& chunk, const ColumnBytes&, Rows& outputs) {
        reference(chunk.inputs, outputs);
    });
}

DiffFindings diff(const Probe& probe, const HostFunction& function, const DiffInputs& inputs,
                  const DiffOptions& options) {
    DiffFindings findings =
        diff(probe, Reference([&](const Rows& rows, Rows& outputs) { function.run(rows, outputs); }), inputs, options);
    findings.report.receipt_b = function.receipt();
    return findings;
}

DiffFindings diff(const Candidate& candidate, const ExactFunction& function, Rounding rounding,
                  const DiffInputs& inputs, const DiffOptions& options) {
    AccuracyMeter::check_operands(function, candidate.snippet);
    HostComparison comparison(candidate, inputs, options);
    std::vector<AccuracyMeter> meters;
    const auto start = [&] {
        meters = std::vector(thread_count(),
                             AccuracyMeter(function, rounding, candidate, comparison.cells(), inputs.sweep()));
    };
    DiffFindings findings =
        comparison.run([&](const Chunk& chunk, const ColumnBytes& results,
                           Rows& outputs) { meters[chunk.thread].measure(chunk, results.front(), outputs); },
                       start);
    findings.accuracy = meters.front().finish();
    for (const AccuracyMeter& meter : std::span(meters).subspan(1)) {
        findings.accuracy->add(meter.finish());
    }
    findings.report.receipt_b.device = {.id = "exact",
                                        .name = function.name,
                                        .target = "host",
                                        .driver = fmt::format("MPFR {}", mpfr_get_version()),
                                        .compiler = "none"};
    return findings;
}

}  // namespace assay
