#include "report/check_report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "jobs/common/json.hpp"
#include "number/cell.hpp"
#include "report/table.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

using Verdict = ProbeCheck::Verdict;

// In the order of the verdicts.
constexpr std::string_view verdict_keys[] = {"same", "different", "faulted", "unsupported", "not_recorded"};
constexpr std::string_view verdict_words[] = {"same", "different", "faulted", "unsupported here", "not recorded"};

std::string named_bits(const std::vector<Column>& columns, const std::vector<uint64_t>& bits) {
    std::vector<std::string> parts;
    for (size_t index = 0; index < columns.size(); ++index) {
        parts.push_back(fmt::format("{}=0x{}", columns[index].name, format_bits(bits[index], columns[index].type)));
    }
    return fmt::format("{}", fmt::join(parts, " "));
}

std::string details(const ProbeCheck& probe, bool is_of_function) {
    constexpr size_t most_spans = 8;
    std::string text;
    for (const ProbeCheck::Span& span : std::span(probe.spans).first(std::min(probe.spans.size(), most_spans))) {
        text += fmt::format("  within rows {} to {}: from {} to {}\n", with_commas(span.first), with_commas(span.last),
                            named_bits(probe.input_columns, span.first_inputs),
                            named_bits(probe.input_columns, span.last_inputs));
    }
    if (probe.spans.size() > most_spans) {
        text +=
            fmt::format("  and {} (--format json lists all)\n", counted(probe.spans.size() - most_spans, "more span"));
    }
    for (const ProbeCheck::Example& example : probe.examples) {
        text += fmt::format("  at {}\n", named_bits(probe.input_columns, example.inputs));
        TextTable table;
        for (size_t index = 0; index < example.found.size(); ++index) {
            const Column& output = probe.output_columns[index];
            if (example.found[index] != example.recorded[index]) {
                table.add_row(
                    {output.name,
                     (is_of_function ? "device " : "recorded ") + format_cell(example.recorded[index], output.type),
                     (is_of_function ? "function " : "found ") + format_cell(example.found[index], output.type)});
            }
        }
        text += table.take("    ");
    }
    return text;
}

Json json_of(const ProbeCheck& probe) {
    Json result = {{"name", probe.name},
                   {"verdict", verdict_keys[static_cast<size_t>(probe.verdict)]},
                   {"message", probe.message},
                   {"inputs", probe.rows},
                   {"skipped", probe.was_skipped},
                   {"complete", probe.is_complete},
                   {"exhaustive", probe.is_exhaustive},
                   {"spans", Json::array()},
                   {"examples", Json::array()}};
    for (const ProbeCheck::Span& span : probe.spans) {
        result["spans"].push_back({{"first_row", span.first},
                                   {"last_row", span.last},
                                   {"first_inputs", json_of_bits(probe.input_columns, span.first_inputs)},
                                   {"last_inputs", json_of_bits(probe.input_columns, span.last_inputs)}});
    }
    for (const ProbeCheck::Example& example : probe.examples) {
        result["examples"].push_back({{"inputs", json_of_bits(probe.input_columns, example.inputs)},
                                      {"recorded", json_of_bits(probe.output_columns, example.recorded)},
                                      {"found", json_of_bits(probe.output_columns, example.found)}});
    }
    return result;
}

}  // namespace

std::string record_as_text(const RecordResult& result, const std::string& path) {
    std::string text;
    size_t failed = 0;
    for (const ProbeRecord& probe : result.recording.probes) {
        if (probe.error) {
            text += fmt::format("{}: no answer: {}\n", probe.spec.name, *probe.error);
            ++failed;
        }
    }
    text += fmt::format("recorded {} in {}", counted(result.recording.probes.size(), "probe"), path);
    text += failed == 0 ? "" : fmt::format(", {} without an answer", with_commas(failed));
    text += result.resumed_probes == 0 ? "" : fmt::format(" (resumed after {})", with_commas(result.resumed_probes));
    return text + "\n";
}

std::string record_as_json(const RecordResult& result, const std::string& path) {
    Json errors = Json::array();
    for (const ProbeRecord& probe : result.recording.probes) {
        if (probe.error) {
            errors.push_back({{"name", probe.spec.name}, {"message", *probe.error}});
        }
    }
    return json_text({{"schema_version", json_schema_version},
                      {"recording", path},
                      {"format_version", Recording::format_version},
                      {"device", json_of(result.recording.device)},
                      {"suite_sha256", result.recording.suite_sha256},
                      {"probes", result.recording.probes.size()},
                      {"resumed", result.resumed_probes},
                      {"errors", errors}}) +
           "\n";
}

std::string check_as_text(const CheckReport& report) {
    std::string text;
    uint64_t rows = 0;
    for (const ProbeCheck& probe : report.probes) {
        rows += probe.rows;
        if (probe.verdict != Verdict::same) {
            text += fmt::format("{}: {}: {}\n{}", probe.name, verdict_words[static_cast<size_t>(probe.verdict)],
                                probe.message, details(probe, report.is_of_functions));
        }
    }
    text +=
        fmt::format("{} of {} same", with_commas(report.count(Verdict::same)), counted(report.probes.size(), "probe"));
    for (size_t verdict = 1; verdict < std::size(verdict_words); ++verdict) {
        if (const size_t count = report.count(static_cast<Verdict>(verdict)); count != 0) {
            text += fmt::format(", {} {}", with_commas(count), verdict_words[verdict]);
        }
    }
    if (report.resumed_probes != 0) {
        text +=
            fmt::format(" ({} skipped, as an earlier check found them the same)", with_commas(report.resumed_probes));
    }
    const auto is_partial = [](const ProbeCheck& probe) {
        return probe.verdict == Verdict::same && !probe.is_complete;
    };
    return text + fmt::format("; {} run{}\n", counted(rows, "input"),
                              std::ranges::any_of(report.probes, is_partial) ? ", a sample of the recording" : "");
}

std::string check_as_json(const CheckReport& report) {
    Json result = {{"schema_version", json_schema_version},
                   {"recorded_on", json_of(report.recorded_on)},
                   {"warnings", report.warnings},
                   {"device", json_of(report.device)},
                   {"resumed", report.resumed_probes}};
    for (size_t verdict = 0; verdict < std::size(verdict_keys); ++verdict) {
        result["counts"][std::string(verdict_keys[verdict])] = report.count(static_cast<Verdict>(verdict));
    }
    result["probes"] = Json::array();
    for (const ProbeCheck& probe : report.probes) {
        result["probes"].push_back(json_of(probe));
    }
    return json_text(result) + "\n";
}

}  // namespace assay
