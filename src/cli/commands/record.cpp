#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "jobs/common/shards.hpp"
#include "jobs/recording/suite_request.hpp"
#include "report/check_report.hpp"
#include "report/origin.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"

namespace assay::cli {
namespace {

struct RecordCommand {
    RecordRequest request;
    std::string format;
    bool quiet = false;

    [[nodiscard]] int run() const {
        ProgressLine progress("probe", !quiet, "; run the same command to go on");
        const RecordResult result = progress.during([&] { return record(request, progress.callback()); });
        write_file("-", (format == "json" ? record_as_json : record_as_text)(result, request.output));
        if (!quiet) {
            tell("origin", describe(result.recording.device));
        }
        const std::vector<ProbeRecord>& probes = result.recording.probes;
        if (!probes.empty() &&
            std::ranges::all_of(probes, [](const ProbeRecord& probe) { return probe.error.has_value(); })) {
            unsupported("no probe was answered, so {} holds only the reasons", request.output);
        }
        return 0;
    }
};

}  // namespace

Command record_command() {
    const auto arguments = std::make_shared<RecordCommand>();
    RecordRequest& request = arguments->request;
    const Options own = {{"suite", "SUITE", "The suite's file", &request.suite, {}, true},
                         {"-o,--output", "FILE", "The recording to write", &request.output, {}, true},
                         {"--force", "", "Replace an existing recording", &request.force},
                         parsed_option("--shard", "K/N", "Record every Nth probe from the Kth on, for merge",
                                       request.shard, parse_shard)};
    return {
        .name = "record",
        .summary = "Keep a device's answers to a suite of snippets",
        .examples = R"(  assay record data/hopper.suite -d cuda -o mine.recording
  assay record my.suite --only 'cvt.*' -o cvt.recording

A suite is a text file:
  [rcp]
  code = rcp.approx.f32 d, a
  inputs = all

A run that was stopped goes on from FILE.partial when the same command is given again.)",
        .options = own + suite_options(request, arguments->format, arguments->quiet),
        .run = [arguments] { return arguments->run(); },
    };
}

}  // namespace assay::cli
