#include <algorithm>
#include "cli/job_arguments.hpp"
#include "cli/terminal.hpp"
#include "isa/amdgpu/target.hpp"
#include "probe/shards.hpp"
#include "report/check_report.hpp"
#include "report/origin.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"

namespace assay::cli {
namespace {

struct RecordArguments {
    std::string suite;
    std::string output;
    bool force = false;
    std::optional<std::string> shard;
    JobArguments job;
};

int run(const RecordArguments& arguments) {
    if (arguments.output == "-") {
        bad_input("a recording needs a file, so that it can be resumed; name one with -o");
    }
    const std::optional<Shard> shard = arguments.shard ? std::optional(parse_shard(*arguments.shard)) : std::nullopt;
    Suite suite = read_suite(arguments.suite);
    arguments.job.select(suite.probes, [](const ProbeSpec& probe) { return probe.name; });
    JobOptions options = arguments.job.job_options(suite.probes.front().language(), amdgpu::usual_target);

    ProgressLine progress("probe", !arguments.job.quiet, "; run the same command to go on");
    options.progress = progress.callback();
    const RecordResult result =
        progress.during([&] { return record(suite, arguments.output, arguments.force, options, shard); });
    write_file("-", (arguments.job.format == "json" ? record_as_json : record_as_text)(result, arguments.output));
    if (!arguments.job.quiet) {
        tell("origin", describe(result.recording.device));
    }
    const std::vector<ProbeRecord>& probes = result.recording.probes;
    if (!probes.empty() &&
        std::ranges::all_of(probes, [](const ProbeRecord& probe) { return probe.error.has_value(); })) {
        unsupported("no probe was answered, so {} holds only the reasons", arguments.output);
    }
    return 0;
}

}  // namespace

Command record_command() {
    const auto arguments = std::make_shared<RecordArguments>();
    Command command{
        .name = "record",
        .summary = "Keep a device's answers to a suite of snippets",
        .examples = R"(  assay record data/hopper.suite -d cuda -o mine.recording
  assay record my.suite --only 'cvt.*' -o cvt.recording

A suite is a text file:
  [rcp]
  code = rcp.approx.f32 d, a
  inputs = all

A run that was stopped goes on from FILE.partial when the same command is given again.)",
        .options = {{"suite", "SUITE", "The suite's file", &arguments->suite, {}, true},
                    {"-o,--output", "FILE", "The recording to write", &arguments->output, {}, true},
                    {"--force", "", "Replace an existing recording", &arguments->force},
                    {"--shard", "K/N", "Record every Nth probe from the Kth on, for merge", &arguments->shard}},
        .run = [arguments] { return run(*arguments); },
    };
    command.add(arguments->job.options());
    return command;
}

}  // namespace assay::cli
