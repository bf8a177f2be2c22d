#include "jobs/diff/reference_comparison.hpp"

#include <algorithm>

#include "jobs/diff/reproduction.hpp"

namespace assay {

ReferenceComparison::ReferenceComparison(const DiffRequest& request, const Snippet& snippet)
    : request_(request),

      source_(request.inputs.is_sweep() ? nullptr : request.inputs.source(snippet.inputs())),
      inputs_(request.inputs.is_sweep() ? DiffInputs(Sweep(snippet.inputs(), request.inputs.sweep(snippet.inputs())),
                                                     request.options.shard, snippet.code().is_per_thread)
                                        : DiffInputs(*source_, request.options.shard)) {}

DiffOptions ReferenceComparison::options_with(const Progress& progress) const {
    DiffOptions options = request_.options;
    options.progress = progress;
    return options;
}

DiffDocument ReferenceComparison::document_of(const Probe& probe, DiffFindings findings) const {
    Reproduction reproduction = reproduce({run_command_for(request_.a, probe)}, findings.report,
                                          pair_up(probe.snippet(), probe.snippet()), request_.inputs);
    reproduction.b.clear();
    return DiffDocument::of(std::move(findings), reproduction, probe.snippet().text());
}

DiffDocument ReferenceComparison::with_function(const Probe& probe, const HostFunction& function,
                                                const Progress& progress) const {
    return document_of(probe, diff(probe, function, inputs_, options_with(progress)));
}

DiffDocument ReferenceComparison::with_exact(const Probe& probe, const Progress& progress) const {
    const Rounding rounding = request_.rounding.value_or(Rounding::nearest_even);
    const ExactFunction& function = ExactFunction::named(request_.exact.value_or(""));
    return document_of(probe, diff(probe, function, rounding, inputs_, options_with(progress)));
}

DiffDocument ReferenceComparison::with_reference(const Probe& probe, const Reference& reference,
                                                 DeviceInfo origin) const {
    DiffFindings findings = diff(probe, reference, inputs_, request_.options);
    findings.report.receipt_b.device = std::move(origin);
    return document_of(probe, std::move(findings));
}

}  // namespace assay
