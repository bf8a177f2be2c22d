#include <memory>
#include <string>

#include "cli/command.hpp"
#include "jobs/recording/suite_request.hpp"
#include "report/check_report.hpp"
#include "report/origin.hpp"
#include "support/files.hpp"

namespace assay::cli {
namespace {

struct CheckCommand {
    CheckRequest request;
    std::string format;
    bool quiet = false;

    [[nodiscard]] int run() const {
        ProgressLine progress("probe", !quiet, request.state.empty() ? "" : "; run the same command to go on");
        const CheckReport report = progress.during([&] { return check(request, progress.callback()); });
        write_file("-", format == "json" ? check_as_json(report) : check_as_text(report));
        if (!request.state.empty() && !is_known_by_its_info(report.device)) {
            tell("note", "nothing shows that this device's program is still the same, so --state skips no probe");
        }
        for (const std::string& warning : report.warnings) {
            tell("warning", warning);
        }
        if (!quiet) {
            tell("recorded on", describe(report.recorded_on));
            tell("checked on", describe(report.device));
        }
        using Verdict = ProbeCheck::Verdict;
        if (report.count(Verdict::different) + report.count(Verdict::faulted) != 0) {
            return 1;
        }
        // Only a check that compared every probe has passed.
        return report.count(Verdict::same) == report.probes.size() ? 0 : static_cast<int>(ErrorKind::unsupported);
    }
};

}  // namespace

Command check_command() {
    const auto arguments = std::make_shared<CheckCommand>();
    CheckRequest& request = arguments->request;
    const Options own = {
        {"recording", "RECORDING", "A file from 'assay record'", &request.recording, {}, true},
        count_option("--ranges", "N", "Run only N ranges of each probe, besides its sample (default: all)",
                     request.ranges, 0, UINT32_MAX),
        count_option("--seed", "S", "Chooses those ranges (default 0)", request.seed, 0, UINT64_MAX),
        {"--state", "FILE", "Note the probes that agree there, and skip them when run again", &request.state},
        {"--force", "", "Start afresh if the state is that of another check", &request.force}};
    return {
        .name = "check",
        .summary = "Hold a device to a recording",
        .examples = R"(  assay check data/hopper.recording -d model --ranges 0
  assay check data/hopper.recording -d model --only 'ex2.*'
  assay check data/hopper.recording -d cuda --state check.state)",
        .options = own + suite_options(request, arguments->format, arguments->quiet),
        .run = [arguments] { return arguments->run(); },
    };
}

}  // namespace assay::cli
