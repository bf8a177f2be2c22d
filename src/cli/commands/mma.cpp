#include <cstdio>
#include <memory>
#include <optional>
#include <string>

#include "cli/command.hpp"
#include "frontend/product_options.hpp"
#include "report/origin.hpp"
#include "report/product_report.hpp"
#include "support/files.hpp"

namespace assay::cli {
namespace {

struct MmaCommand {
    ProductRequest request;
    std::string device;
    std::string format;
    std::string output = "-";
    bool force = false;
    bool show_code = false;
    bool quiet = false;

    [[nodiscard]] int run() const {
        const PreparedProduct product(request);
        const ProductForm& form = product.job.form;
        const std::optional<Explanation>& explanation = product.explanation;
        warn(product.warnings);
        const std::string chosen = choose_format(format, output, {"json", "csv", "npy"});
        OutputFile file(output, chosen == "npy" ? FileKind::array : FileKind::report, force);
        if (show_code) {
            std::fprintf(stderr, "%s\n", form.snippet().text().c_str());
        }

        const ProductResult result = product.multiply_on(open_device(device));
        const bool only_explains = explanation && chosen == "table" && output == "-";
        if (chosen == "json" || chosen == "npy") {
            file.write(chosen == "json" ? product_as_json(form, result, explanation) : matrix_as_npy(result.d));
        } else if (!only_explains) {
            file.write(matrix_as_text(result.d, chosen));
        }
        file.commit();
        if (explanation) {
            write_file("-", chosen == "json" ? "" : explanation_as_text(form, *explanation));
        }
        warn(result.receipt.warnings);
        if (!quiet) {
            tell("origin", describe(result.receipt));
        }
        return 0;
    }
};

}  // namespace

Command mma_command() {
    const auto arguments = std::make_shared<MmaCommand>();
    ProductRequest& request = arguments->request;
    const Options own = {
        {"A",
         "MATRIX",
         "M x K: a .npy or text file, or rows such as '1 2; 3 4'",
         &std::get<std::string>(request.a),
         {},
         true},
        {"B", "MATRIX", "K x N", &std::get<std::string>(request.b), {}, true},
        {"C", "MATRIX", "M x N (default zeros)", [&request](const std::string& matrix) { request.c = matrix; }},
        device_option(arguments->device),
        {"--format", "", "How to write D (default table)", &arguments->format, {"table", "hex", "csv", "json"}},
        {"-o,--output", "FILE", "Write D there; .npy, .csv and .json choose the format", &arguments->output},
        force_option(arguments->force),
        {"--show-code", "", "Print the PTX to standard error", &arguments->show_code},
        {"-q,--quiet", "", "Print no origin", &arguments->quiet}};
    return {
        .name = "mma",
        .summary = "Work out D = A x B + C on the tensor cores, from plain matrices",
        .examples = R"(  assay mma '1 2; 3 4' '5 6; 7 8'
  assay mma a.npy b.npy c.npy --type bf16 --via wgmma -o d.npy
  assay mma '256 0x1p-6' '1; 1' --type e4m3 --via wgmma --explain 0,0)",
        .options = own + product_options(request),
        .run = [arguments] { return arguments->run(); },
    };
}

}  // namespace assay::cli
