#include "cli/job_arguments.hpp"
#include "cli/terminal.hpp"
#include "io/settings.hpp"
#include "isa/amdgpu/target.hpp"
#include "report/check_report.hpp"
#include "report/origin.hpp"
#include "support/files.hpp"

namespace assay::cli {
namespace {

struct CheckArguments {
    std::string recording;
    std::string ranges;
    std::string seed = "0";
    std::string state;
    bool force = false;
    JobArguments job;
};

int exit_code(const CheckReport& report) {
    using enum ProbeCheck::Verdict;
    if (report.count(different) + report.count(faulted) != 0) {
        return 1;
    }
    // Only a check that compared every probe has passed.
    return report.count(same) == report.probes.size() ? 0 : static_cast<int>(ErrorKind::unsupported);
}

int run(const CheckArguments& arguments) {
    CheckOptions options{.seed = parse_count("--seed", arguments.seed, 0, UINT64_MAX)};
    if (!arguments.ranges.empty()) {
        options.ranges = parse_count("--ranges", arguments.ranges, 0, UINT32_MAX);
    }
    Recording recording = read_recording(arguments.recording);
    arguments.job.select(recording.probes, [](const ProbeRecord& probe) { return probe.spec.name; });
    const std::string amd_target = amdgpu::is_amd(recording.device.target) ? recording.device.target : "";
    JobOptions job = arguments.job.job_options(recording.probes.front().spec.language(), amd_target);
    options.reference = amd_target.empty() ? open_device("model") : open_amd_device("model", amd_target);

    ProgressLine progress("probe", !arguments.job.quiet,
                          arguments.state.empty() ? "" : "; run the same command to go on");
    job.progress = progress.callback();
    const CheckReport report =
        progress.during([&] { return check(recording, options, job, arguments.state, arguments.force); });
    write_file("-", arguments.job.format == "json" ? check_as_json(report) : check_as_text(report));
    if (!arguments.state.empty() && !is_known_by_its_info(report.device)) {
        tell("note", "nothing shows that this device's program is still the same, so --state skips no probe");
    }
    if (!arguments.job.quiet) {
        tell("recorded on", describe(report.recorded_on));
        tell("checked on", describe(report.device));
    }
    return exit_code(report);
}

}  // namespace

Command check_command() {
    const auto arguments = std::make_shared<CheckArguments>();
    Command command{
        .name = "check",
        .summary = "Hold a device to a recording",
        .examples = R"(  assay check data/hopper.recording -d model --ranges 0
  assay check data/hopper.recording -d model --only 'ex2.*'
  assay check data/hopper.recording -d cuda --state check.state)",
        .options = {{"recording", "RECORDING", "A file from 'assay record'", &arguments->recording, {}, true},
                    {"--ranges", "N", "Run only N ranges of each probe, besides its sample (default: all)",
                     &arguments->ranges},
                    {"--seed", "S", "Chooses those ranges (default 0)", &arguments->seed},
                    {"--state", "FILE", "Note the probes that agree there, and skip them when run again",
                     &arguments->state},
                    {"--force", "", "Start afresh if the state is that of another check", &arguments->force}},
        .run = [arguments] { return run(*arguments); },
    };
    command.add(arguments->job.options());
    return command;
}

}  // namespace assay::cli
