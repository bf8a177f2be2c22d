#include "cli/reference_comparison.hpp"

#include <algorithm>

#include "cli/reproduction.hpp"

namespace assay::cli {

ReferenceComparison::ReferenceComparison(const DiffArguments& arguments, const Snippet& snippet)
    : arguments_(arguments),
      options_(arguments.diff_options()),
      source_(arguments.inputs.is_sweep() ? nullptr : arguments.inputs.source(snippet.inputs())),
      inputs_(arguments.inputs.is_sweep()
                  ? DiffInputs(Sweep(snippet.inputs(), arguments.inputs.sweep(snippet.inputs())), options_.shard,
                               snippet.code().is_per_thread)
                  : DiffInputs(*source_, options_.shard)) {}

DiffOptions ReferenceComparison::options_with(const Progress& progress) const {
    DiffOptions options = options_;
    options.progress = progress;
    return options;
}

DiffDocument ReferenceComparison::document_of(const Probe& probe, DiffFindings findings) const {
    Reproduction reproduction = reproduce({arguments_.a.run_command_line(probe)}, findings.report,
                                          pair_up(probe.snippet(), probe.snippet()), arguments_.inputs);
    reproduction.b.clear();
    return DiffDocument::of(std::move(findings), reproduction, probe.snippet().text());
}

DiffDocument ReferenceComparison::with_function(const Probe& probe, const HostFunction& function,
                                                const Progress& progress) const {
    return document_of(probe, diff(probe, function, inputs_, options_with(progress)));
}

DiffDocument ReferenceComparison::with_exact(const Probe& probe, const Progress& progress) const {
    const auto named = std::ranges::find(rounding_names, arguments_.rounding);
    const Rounding rounding =
        named == rounding_names.end() ? Rounding::nearest_even : static_cast<Rounding>(named - rounding_names.begin());
    const ExactFunction& function = ExactFunction::named(arguments_.exact.value_or(""));
    return document_of(probe, diff(probe, function, rounding, inputs_, options_with(progress)));
}

DiffDocument ReferenceComparison::with_reference(const Probe& probe, const Reference& reference,
                                                 DeviceInfo origin) const {
    DiffFindings findings = diff(probe, reference, inputs_, options_);
    findings.report.receipt_b.device = std::move(origin);
    return document_of(probe, std::move(findings));
}

}  // namespace assay::cli
