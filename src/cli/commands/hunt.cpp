#include <memory>

#include "cli/command.hpp"
#include "frontend/hunt_job.hpp"
#include "report/hunt_report.hpp"
#include "report/origin.hpp"
#include "support/files.hpp"

namespace assay::cli {
namespace {

struct HuntCommand {
    hunt::Request request;
    std::string device;
    std::string format;
    std::string output = "-";
    bool force = false;
    bool quiet = false;

    [[nodiscard]] int run() const {
        const bool is_json = choose_format(format, output, {"json"}) == "json";
        OutputFile file(output, FileKind::report, force);
        ProgressLine progress("program", !quiet);
        const hunt::Report report =
            progress.during([&] { return hunt_on_device(open_device(device), request, progress.callback()); });
        warn(report.warnings);
        file.commit(is_json ? hunt_as_json(report) : hunt_as_text(report));
        if (!quiet) {
            tell("origin", describe(report.device));
        }
        if (report.was_interrupted) {
            throw Error(ErrorKind::interrupted, "interrupted; the report is of the programs so far");
        }
        return report.findings.empty() && report.only_in_company.empty() ? 0 : 1;
    }
};

}  // namespace

Command hunt_command() {
    const auto arguments = std::make_shared<HuntCommand>();
    const Options own = {device_option(arguments->device),
                         format_option("How to write the report (default table)", arguments->format),
                         {"-o,--output", "FILE", "Write the report there", &arguments->output},
                         force_option(arguments->force),
                         {"-q,--quiet", "", "Print no origin or progress", &arguments->quiet}};
    return {
        .name = "hunt",
        .summary = "Look for faults of NVIDIA's compiler with random programs",
        .examples = R"(  assay hunt --programs 4000 --seed 1
  assay hunt --programs 1e6 --shard 2/8 -o part2.json)",
        .options = hunt_options(arguments->request) + own,
        .run = [arguments] { return arguments->run(); },
    };
}

}  // namespace assay::cli
