#include "frontend/function_check.hpp"

#include "backend/devices.hpp"
#include "frontend/worker_jobs.hpp"
#include "report/diff_report.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::frontend {
namespace {

using Verdict = ProbeCheck::Verdict;

Keywords keywords_of(const ProbeSpec& spec) {
    Keywords keywords = {{"isa", std::string(name(spec.language().traits.id))},
                         {"opt", std::to_string(spec.options.opt_level)},
                         {"group-size", std::to_string(spec.options.group_size)}};
    if (spec.mode == SweepOptions::Mode::random) {
        keywords.insert(keywords.end(), {{"random", std::to_string(spec.count)}, {"seed", std::to_string(spec.seed)}});
    } else {
        keywords.emplace_back(spec.mode == SweepOptions::Mode::all ? "all" : "edges", std::nullopt);
    }
    for (const auto& [key, names] : {std::pair("in", &spec.inputs), {"out", &spec.outputs}}) {
        if (*names) {
            keywords.emplace_back(key, fmt::format("{}", fmt::join(**names, ",")));
        }
    }
    for (const std::string& range : spec.ranges) {
        keywords.emplace_back("range", range);
    }
    keywords.insert(keywords.end(), spec.settings_of_diff.begin(), spec.settings_of_diff.end());
    return keywords;
}

ProbeCheck check_function(const ProbeSpec& spec, Keywords keywords) {
    if (!spec.settings_of_diff.contains("host")) {
        return {spec.name, Verdict::not_recorded, "it names no function; add host = FILE:FUNCTION"};
    }
    std::ranges::move(keywords_of(spec), std::back_inserter(keywords));
    try {
        const DiffReport report = diff_with_host_for_program(spec.code, spec.values, keywords).findings.report;
        ProbeCheck check{.name = spec.name,
                         .verdict = report.different == 0 ? Verdict::same : Verdict::different,
                         .message = report.different == 0 ? "" : std::string(trim(diff_as_line(report))),
                         .rows = report.inputs,
                         .is_complete = true,
                         .is_exhaustive = report.exhaustive,
                         .input_columns = report.input_columns,
                         .output_columns = report.output_columns};
        for (const DiffExample& example : report.examples) {
            check.examples.push_back({example.inputs, example.a, example.b});
        }
        return check;
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::interrupted) {
            throw;
        }
        return {spec.name, error.kind() == ErrorKind::unsupported ? Verdict::unsupported : Verdict::faulted,
                error.what()};
    }
}

}  // namespace

CheckReport check_functions(const CheckRequest& request, const Keywords& tolerances, const Progress& progress) {
    if (request.ranges || request.seed != 0 || !request.state.empty()) {
        bad_input("--ranges, --seed and --state are for a recording, and {} is a suite", request.recording);
    }
    const Suite suite = selected_suite(request, request.recording);
    const DeviceInfo device = open_device_for(suite.probes.front().language().platform, request.device)->info();
    CheckReport report{.recorded_on = device,
                       .device = {.id = "host", .name = "the suite's functions", .target = "host", .driver = "C"},
                       .is_of_functions = true};
    Keywords keywords = tolerances;
    keywords.insert(keywords.end(), {{"device", device.id}, {"timeout", std::to_string(request.timeout.count())}});
    for (const ProbeSpec& spec : suite.probes) {
        report.probes.push_back(check_function(spec, keywords));
        if (progress) {
            progress(report.probes.size(), suite.probes.size());
        }
    }
    return report;
}

}  // namespace assay::frontend
