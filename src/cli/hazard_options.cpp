#include "cli/hazard_options.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <memory>
#include <optional>

#include "io/json_writer.hpp"
#include "report/sarif.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace assay::cli {
namespace {

struct HazardArguments {
    bool is_unchecked = false;
    std::vector<std::string> ignored;
    std::string sarif;
};

/// The variables reach the programs that it starts, too.
int run_with(const HazardArguments& arguments, const std::function<int()>& run) {
    if (arguments.is_unchecked) {
        ::setenv(unchecked_variable, "1", 1);
    }
    if (!arguments.ignored.empty()) {
        const std::string all =
            fmt::format("{}\n{}", environment_variable(ignore_variable), fmt::join(arguments.ignored, "\n"));
        ::setenv(ignore_variable, all.c_str(), 1);
    }
    std::optional<OutputFile> sarif;
    if (!arguments.sarif.empty()) {
        if (!checks_hazards()) {
            bad_input("--sarif would list no hazards, as the checks are off; leave out --unchecked, and unset {}",
                      unchecked_variable);
        }
        sarif.emplace(arguments.sarif, FileKind::report);
    }
    const auto conclude = [&] {
        if (const size_t hidden = hazard_journal().ignored.all().size(); hidden != 0) {
            tell("assay", fmt::format("--ignore hid {}", counted(hidden, "hazard")));
        }
        if (sarif) {
            sarif->commit(json_text(sarif_of(hazard_journal().told.all())) + "\n");
        }
    };
    int status = 0;
    try {
        status = run();
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::fault) {
            conclude();
        }
        throw;
    }
    conclude();
    return status;
}

}  // namespace

Command with_hazard_options(Command command) {
    const auto arguments = std::make_shared<HazardArguments>();
    command.options =
        command.options +
        Options{{"--unchecked", "", "On a model, do not look for races and other hazards", &arguments->is_unchecked},
                {"--ignore", "PATTERN", "Pass the hazards of kernels with such a name; * stands for any text",
                 &arguments->ignored},
                {"--sarif", "FILE", "Write the hazards as SARIF, for the lines of a pull request", &arguments->sarif}};
    command.run = [arguments, run = std::move(command.run)] { return run_with(*arguments, run); };
    return command;
}

}  // namespace assay::cli
