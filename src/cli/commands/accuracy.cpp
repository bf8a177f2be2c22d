#include <memory>

#include "cli/command.hpp"
#include "frontend/accuracy_job.hpp"
#include "io/json_writer.hpp"
#include "report/origin.hpp"
#include "support/files.hpp"

namespace assay::cli {
namespace {

struct AccuracyCommand {
    AccuracyRequest request;
    std::vector<std::string> arguments;
    std::string format;
    std::string output = "-";
    std::string plot;
    bool force = false;
    bool quiet = false;

    int run() {
        for (const std::string& argument : arguments) {
            (is_assignment(argument) ? request.assignments : request.candidates).push_back(argument);
        }
        const bool is_json = choose_format(format, output, {"json"}) == "json";
        OutputFile file(output, FileKind::report, force);
        std::optional<OutputFile> drawing;
        if (!plot.empty()) {
            drawing.emplace(plot, FileKind::drawing, force);
        }
        ProgressLine progress("input", !quiet);
        const auto measured = progress.during([&] { return measure_accuracy(request, progress.callback()); });
        file.commit(is_json ? json_text(candidates_as_json(measured)) + '\n' : candidates_as_text(measured));
        if (drawing) {
            drawing->commit(candidates_as_svg(measured));
        }
        bool is_any_off = false;
        for (const auto& [name, document] : measured) {
            const Json& receipt = document.receipts.at("a");
            warn(document.findings.report.warnings);
            warn(receipt.value("warnings", std::vector<std::string>()));
            if (!quiet) {
                tell("origin of " + name, receipt.at("target") == "host"
                                              ? describe(device_from_json(receipt))
                                              : describe(document.findings.report.receipt_a));
            }
            is_any_off |= document.findings.report.different != 0;
        }
        const bool has_bound =
            std::ranges::any_of(request.keywords, [](const auto& keyword) { return keyword.first == "ulp"; });
        return has_bound && is_any_off ? 1 : 0;
    }
};

}  // namespace

Command accuracy_command() {
    const auto arguments = std::make_shared<AccuracyCommand>();
    const Options own = {{"CANDIDATES",
                          "CANDIDATE NAME=V",
                          "Snippets, FILE.cu:FUNCTION or FILE.c:FUNCTION, then inputs to fix",
                          &arguments->arguments,
                          {},
                          true},
                         format_option("How to write the table (default table)", arguments->format),
                         {"--plot", "FILE.svg", "Draw each one's error against the input", &arguments->plot},
                         {"-o,--output", "FILE", "Write the table there", &arguments->output},
                         force_option(arguments->force),
                         {"-q,--quiet", "", "Print no origin or progress", &arguments->quiet}};
    return {
        .name = "accuracy",
        .summary = "Put the errors of several versions of a function in one table and plot",
        .examples =
            R"(  assay accuracy mine.cu:fast_tanh 'tanh.approx.f32 d, a' mine.c:my_tanh --exact tanh --all --plot tanh.svg
  assay accuracy mine.cu:sigmoid --exact '1 / (1 + exp(-x))' --edges --random 1e6 --ulp 4)",
        .options = own + accuracy_options(arguments->request),
        .run = [arguments] { return arguments->run(); },
    };
}

}  // namespace assay::cli
