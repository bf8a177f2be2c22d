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
    DiffDocument document =
        DiffDocument::of(std::move(findings), reproduction, shown_text(request_.a, probe.snippet()));
    add_corners(document, probe, request_);
    return document;
}

DiffDocument ReferenceComparison::with_function(const Probe& probe, const HostFunction& function,
                                                const Progress& progress) const {
    return document_of(probe, diff(probe, function, inputs_, options_with(progress)));
}

DiffDocument ReferenceComparison::with_exact(const Candidate& candidate, const Progress& progress) const {
    const Rounding rounding = request_.rounding.value_or(Rounding::nearest_even);
    const ExactFunction function(request_.exact.value_or(""), candidate.snippet.inputs(), rounding);
    DiffFindings findings = diff(candidate, function, rounding, inputs_, options_with(progress));
    return candidate.probe != nullptr ? document_of(*candidate.probe, std::move(findings))
                                      : DiffDocument::of(std::move(findings), {}, request_.host.value_or(""));
}

DiffDocument ReferenceComparison::with_reference(const Probe& probe, const Reference& reference,
                                                 DeviceInfo origin) const {
    DiffFindings findings = diff(probe, reference, inputs_, request_.options);
    findings.report.receipt_b.device = std::move(origin);
    return document_of(probe, std::move(findings));
}

}  // namespace assay
