#include "jobs/diff/diff_document.hpp"

#include "lang/origin.hpp"

namespace assay {

DiffDocument DiffDocument::of(DiffFindings findings, Reproduction reproduction, std::string snippet) {
    Json receipts = {{"a", json_of(findings.report.receipt_a)}, {"b", json_of(findings.report.receipt_b)}};
    return {std::move(findings), std::move(reproduction), std::move(snippet), std::move(receipts)};
}

}  // namespace assay
