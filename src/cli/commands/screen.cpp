#include <algorithm>
#include <filesystem>

#include "cli/command.hpp"
#include "frontend/inspection.hpp"
#include "frontend/terminal.hpp"
#include "io/json_writer.hpp"
#include "report/resource_report.hpp"
#include "resources/screen.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace assay::cli {
namespace {

struct ScreenArguments {
    resources::InspectOptions kernels;
    std::vector<std::string> files;
    std::optional<std::string> rules;
    bool force = false;
    std::optional<std::string> baseline;
    bool update = false;
    std::string format;
};

int screen_receipt(const ScreenArguments& arguments) {
    if (arguments.update || has_kernel_options(arguments.kernels) || arguments.files.size() > 2) {
        bad_input("without --baseline, screen takes only [--rules FILE] RECEIPT [ANALYSIS]");
    }
    if (arguments.format == "table") {
        bad_input("an analysis is JSON; --format table is for --baseline");
    }
    const std::string path = arguments.files.size() == 2 ? arguments.files.back() : "-";
    std::error_code ignored;
    if (!arguments.force && path != "-" && std::filesystem::is_regular_file(path, ignored)) {
        refuse_to_replace(path);
    }
    const resources::Screening result = resources::screen(arguments.files.front(), arguments.rules);
    OutputFile file(path, FileKind::report, true);
    file.write(json_text(result.analysis) + '\n');
    if (arguments.force) {
        file.commit();
    } else {
        file.commit_as_new();
    }

    size_t failed = 0;
    for (const resources::Verdict& verdict : result.verdicts) {
        if (!verdict.passed) {
            ++failed;
            tell("failed",
                 printable(fmt::format("{} ({}): {}", verdict.name, verdict.source, json_text(verdict.numbers, -1))));
        }
    }
    tell("screen", fmt::format("{} of {} passed", with_commas(result.verdicts.size() - failed),
                               counted(result.verdicts.size(), "rule")));
    return failed == 0 ? 0 : 1;
}

int screen_modules(const ScreenArguments& arguments, const std::string& path) {
    if (arguments.rules || arguments.force) {
        bad_input("--rules and --force are for a receipt, and do not go with --baseline");
    }
    std::error_code ignored;
    const bool exists = std::filesystem::exists(path, ignored);
    if (!exists && !arguments.update) {
        bad_input("there is no baseline {}; make it with --update", path);
    }
    const resources::Baseline baseline = exists ? resources::read_baseline(path) : resources::empty_baseline();
    resources::Inspection inspection = resources::inspect(arguments.files, arguments.kernels);
    for (const std::string& note : inspection.notes) {
        tell("note", note);
    }
    std::vector<resources::Kernel>& kernels = inspection.kernels;
    const resources::GateResult result = compare_with(baseline, kernels, arguments.kernels.launch);
    if (result.compared == 0 && !arguments.update) {
        bad_input(
            "no kernel of these modules is in {} with the same name and target, so nothing was compared; renew it with "
            "--update",
            path);
    }
    warn(result.warnings);
    write_file("-", arguments.format == "json" ? gate_as_json(result) : gate_as_text(result));
    if (arguments.update) {
        const size_t count = kernels.size();
        write_baseline(path, baseline.head, std::move(kernels));
        tell("screen", fmt::format("{} now has {}", path, counted(count, "kernel")));
        return 0;
    }
    return result.count(resources::KernelChange::Kind::worse) == 0 ? 0 : 1;
}

}  // namespace

Command screen_command() {
    const auto arguments = std::make_shared<ScreenArguments>();
    Command command{
        .name = "screen",
        .summary = "Hold a resource receipt to rules, or modules to a baseline",
        .examples = R"(  assay screen receipt.json
  assay screen --rules budgets.rules receipt.json analysis.json
  assay screen --baseline kernels.baseline --update build/libmine.so
  assay screen --baseline kernels.baseline build/libmine.so)",
        .options = {{"FILE",
                     "FILE",
                     "RECEIPT [ANALYSIS]; with --baseline, whatever inspect takes",
                     &arguments->files,
                     {},
                     true},
                    {"--rules", "FILE", "A project's own rules, in Lua", &arguments->rules},
                    {"--force", "", "Replace an existing analysis", &arguments->force},
                    {"--baseline", "FILE", "Fail if a kernel is worse than in this file", &arguments->baseline},
                    {"--update", "", "Rewrite the baseline, keeping its exceptions", &arguments->update}},
        .run =
            [arguments] {
                return arguments->baseline ? screen_modules(*arguments, *arguments->baseline)
                                           : screen_receipt(*arguments);
            },
    };
    command.options = command.options + kernel_options(arguments->kernels) +
                      Options{format_option("How to write the changes against a baseline", arguments->format)};
    return command;
}

}  // namespace assay::cli
