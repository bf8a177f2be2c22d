#include "cli/device_arguments.hpp"
#include "cli/product_arguments.hpp"
#include "cli/terminal.hpp"
#include "report/origin.hpp"
#include "report/product_report.hpp"
#include "support/files.hpp"

namespace assay::cli {
namespace {

struct MmaArguments : ProductArguments {
    std::string a;
    std::string b;
    std::optional<std::string> c;
    std::string device;
    std::string format;
    std::string output = "-";
    bool force = false;
    bool show_code = false;
    bool quiet = false;
};

int run(const MmaArguments& arguments) {
    std::vector<std::string> warnings;
    const ProductJob job = arguments.read_job(arguments.a, arguments.b, arguments.c, warnings);
    warn(warnings);
    const std::optional<Explanation> explanation = arguments.explanation_of(job);
    const std::string format = choose_format(arguments.format, arguments.output, {"json", "csv", "npy"});
    OutputFile file(arguments.output, format == "npy" ? FileKind::array : FileKind::report, arguments.force);
    if (arguments.show_code) {
        std::fprintf(stderr, "%s\n", job.form.snippet().text().c_str());
    }
    const ProductResult result = arguments.multiply_on(open_device(arguments.device), job, explanation);

    const bool only_explains = explanation && format == "table" && arguments.output == "-";
    if (format == "json" || format == "npy") {
        file.write(format == "json" ? product_as_json(job.form, result, explanation) : matrix_as_npy(result.d));
    } else if (!only_explains) {
        file.write(matrix_as_text(result.d, format));
    }
    file.commit();
    if (explanation) {
        write_file("-", format == "json" ? "" : explanation_as_text(job.form, *explanation));
    }
    warn(result.receipt.warnings);
    if (!arguments.quiet) {
        tell("origin", describe(result.receipt));
    }
    return 0;
}

}  // namespace

Command mma_command() {
    const auto arguments = std::make_shared<MmaArguments>();
    Command command{
        .name = "mma",
        .summary = "Work out D = A x B + C on the tensor cores, from plain matrices",
        .examples = R"(  assay mma '1 2; 3 4' '5 6; 7 8'
  assay mma a.npy b.npy c.npy --type bf16 --via wgmma -o d.npy
  assay mma '256 0x1p-6' '1; 1' --type e4m3 --via wgmma --explain 0,0)",
        .options =
            {{"A", "MATRIX", "M x K: a .npy or text file, or rows such as '1 2; 3 4'", &arguments->a, {}, true},
             {"B", "MATRIX", "K x N", &arguments->b, {}, true},
             {"C", "MATRIX", "M x N (default zeros)", &arguments->c},
             device_option(arguments->device),
             {"--format", "", "How to write D (default table)", &arguments->format, {"table", "hex", "csv", "json"}},
             {"-o,--output", "FILE", "Write D there; .npy, .csv and .json choose the format", &arguments->output},
             force_option(arguments->force),
             {"--show-code", "", "Print the PTX to standard error", &arguments->show_code},
             {"-q,--quiet", "", "Print no origin", &arguments->quiet}},
        .run = [arguments] { return run(*arguments); },
    };
    command.add(arguments->options());
    return command;
}

}  // namespace assay::cli
