#include "report/accuracy_table.hpp"

#include <fmt/format.h>

#include "jobs/common/json.hpp"
#include "report/table.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

std::vector<std::string> cells_of(const MeasuredCandidate& candidate) {
    const DiffReport& report = candidate.document.findings.report;
    const Accuracy& accuracy = candidate.document.findings.accuracy.value();
    const auto error_by = [&](Accuracy::Measure measure) {
        const std::optional<Accuracy::Peak>& peak = accuracy.peaks.at(measure);
        return peak ? fmt::format("{:.5g}", peak->error) : "0";
    };
    std::vector<std::string> worst;
    if (const std::optional<Accuracy::Peak>& peak = accuracy.peaks[Accuracy::ulp]) {
        for (size_t input = 0; input < peak->inputs.size(); ++input) {
            worst.push_back(format_value(peak->inputs[input], report.input_columns[input].type));
        }
    }
    const uint64_t rounded = identical_rows(report);
    const double share = 100.0 * static_cast<double>(rounded) / static_cast<double>(report.inputs);
    return {printable(candidate.name),
            error_by(Accuracy::ulp),
            fmt::format("{}", fmt::join(worst, ", ")),
            error_by(Accuracy::relative),
            error_by(Accuracy::absolute),
            rounded == report.inputs ? "all" : fmt::format("{:.3f}%", std::min(share, 99.999)),
            with_commas(report.classes[static_cast<size_t>(DifferenceClass::nan_or_number)]),
            with_commas(report.max_ulp()),
            !accuracy.wrong_steps ? "not tested" : (*accuracy.wrong_steps == 0 ? "yes" : "no")};
}

}  // namespace

std::string candidates_as_text(std::span<const MeasuredCandidate> candidates) {
    const DiffFindings& first = candidates.front().document.findings;
    TextTable table(2);
    table.add_row({"candidate", "error in ulp", "at", "relative", "absolute", "correctly rounded", "wrong NaNs",
                   "most ulp from rounded", "monotonic"});
    for (const MeasuredCandidate& candidate : candidates) {
        table.add_row(cells_of(candidate));
    }
    return fmt::format("largest errors against {}, on {} ({})\n{}", first.accuracy.value().function,
                       counted(first.report.inputs, "input"),
                       first.report.exhaustive ? "exhaustive" : "a sample, not a proof", table.take());
}

Json candidates_as_json(std::span<const MeasuredCandidate> candidates) {
    Json all = Json::array();
    for (const MeasuredCandidate& candidate : candidates) {
        all.push_back({{"name", candidate.name}, {"report", document_as_json(candidate.document)}});
    }
    return {{"schema_version", json_schema_version}, {"candidates", std::move(all)}};
}

}  // namespace assay
