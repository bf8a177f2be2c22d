#include <memory>
#include <string>

#include "cli/command.hpp"
#include "frontend/function_check.hpp"
#include "frontend/snippet_options.hpp"
#include "report/check_report.hpp"
#include "report/origin.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"

namespace assay::cli {
namespace {

struct CheckCommand {
    CheckRequest request;
    Keywords tolerances;
    std::string format;
    bool quiet = false;

    [[nodiscard]] int run() const {
        ProgressLine progress("probe", !quiet, request.state.empty() ? "" : "; run the same command to go on");
        if (!is_suite(request.recording) && !tolerances.empty()) {
            bad_input("a recording has only digests of the bits; --{} goes with a .suite that names functions",
                      tolerances.front().first);
        }
        const CheckReport report = progress.during([&] {
            return is_suite(request.recording) ? check_functions(request, tolerances, progress.callback())
                                               : check(request, progress.callback());
        });
        write_file("-", format == "json" ? check_as_json(report) : check_as_text(report));
        if (!request.state.empty() && !is_known_by_its_info(report.device)) {
            tell("note", "nothing shows that this device's program is still the same, so --state skips no probe");
        }
        for (const std::string& warning : report.warnings) {
            tell("warning", warning);
        }
        if (!quiet && report.is_of_functions) {
            tell("held to", describe(report.recorded_on));
        } else if (!quiet) {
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
    Options own = {
        {"recording",
         "RECORDING",
         "A file from 'assay record', or a .suite whose probes name your functions",
         &request.recording,
         {},
         true},
        count_option("--ranges", "N", "Run only N ranges of each probe, besides its sample (default: all)",
                     request.ranges, 0, UINT32_MAX),
        count_option("--seed", "S", "Chooses those ranges (default 0)", request.seed, 0, UINT64_MAX),
        {"--state", "FILE", "Note the probes that agree there, and skip them when run again", &request.state},
        {"--force", "", "Start afresh if the state is that of another check", &request.force}};
    Tolerance unused;
    for (Option option : tolerance_options(unused)) {
        option.target = [arguments = arguments.get(), name = option.names.substr(2)](const std::string& value) {
            arguments->tolerances.emplace_back(name, value);
        };
        own.push_back(std::move(option));
    }
    return {
        .name = "check",
        .summary = "Hold a device to a recording, or your functions to a device",
        .examples = R"(  assay check data/hopper.recording -d model --ranges 0
  assay check data/hopper.recording -d model --only 'ex2.*'
  assay check data/hopper.recording -d cuda --state check.state
  assay check emulator.suite --nan any)",
        .options = own + suite_options(request, arguments->format, arguments->quiet),
        .run = [arguments] { return arguments->run(); },
    };
}

}  // namespace assay::cli
