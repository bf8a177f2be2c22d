#include "cli/probe_arguments.hpp"
#include "cli/terminal.hpp"
#include "io/settings.hpp"
#include "report/origin.hpp"
#include "report/product_report.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace assay::cli {
namespace {

struct MmaArguments {
    std::string a;
    std::string b;
    std::optional<std::string> c;
    std::string type = "f16";
    std::optional<std::string> type_b;
    std::string sum;
    std::string route;
    std::optional<std::string> explain;
    std::string device;
    std::string timeout = "10";
    std::string format;
    std::string output = "-";
    bool show_code = false;
    bool quiet = false;
};

ProductJob read_job(const MmaArguments& arguments) {
    const Route route =
        arguments.route == "wgmma" ? Route::wgmma : (arguments.route == "wmma" ? Route::wmma : Route::mma);
    const ProductForm form(route, FactorType::named(arguments.type),
                           FactorType::named(arguments.type_b.value_or(arguments.type)), find_type(arguments.sum));
    std::vector<std::string> warnings;
    ProductJob job{form, read_matrix(arguments.a, form.a_type.held_as, "A", warnings),
                   read_matrix(arguments.b, form.b_type.held_as, "B", warnings),
                   arguments.c ? read_matrix(*arguments.c, form.sum_type, "C", warnings) : Matrix{form.sum_type}};
    job.validate();
    warn(warnings);
    return job;
}

Explanation explanation_of(const ProductJob& job, const std::string& text) {
    const std::vector<std::string> parts = comma_list(text);
    if (parts.size() != 2) {
        bad_input("--explain takes a row and a column, such as 0,0, not {}", in_quotes(text));
    }
    const ProductForm::Place element{parse_count("--explain", parts[0], 0, UINT32_MAX),
                                     parse_count("--explain", parts[1], 0, UINT32_MAX)};
    return {element, explain(job, element)};
}

int run(const MmaArguments& arguments) {
    const ProductJob job = read_job(arguments);
    const std::optional<Explanation> explanation =
        arguments.explain ? std::optional(explanation_of(job, *arguments.explain)) : std::nullopt;
    const std::string format = choose_format(arguments.format, arguments.output, {"json", "csv", "npy"});
    OutputFile file(arguments.output);
    if (arguments.show_code) {
        std::fprintf(stderr, "%s\n", job.form.snippet().text().c_str());
    }
    const ProductResult result = multiply(open_device(arguments.device), job, parse_timeout(arguments.timeout));

    const bool only_explains = explanation && format == "table" && arguments.output == "-";
    if (format == "json" || format == "npy") {
        file.write(format == "json" ? product_as_json(job.form, result, explanation) : matrix_as_npy(result.d));
    } else if (!only_explains) {
        file.write(matrix_as_text(result.d, format));
    }
    file.commit();
    if (explanation) {
        write_file("-", format == "json" ? "" : explanation_as_text(job.form, *explanation));
        if (const uint64_t bits = result.d.at(explanation->element.row, explanation->element.column);
            bits != explanation->steps.back().result) {
            warn({fmt::format("{} gave {} for that element, which is not what was explained", result.receipt.device.id,
                              format_bits(bits, result.d.type))});
        }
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
    return {
        .name = "mma",
        .summary = "Work out D = A x B + C on the tensor cores, from plain matrices",
        .examples = R"(  assay mma '1 2; 3 4' '5 6; 7 8'
  assay mma a.npy b.npy c.npy --type bf16 --via wgmma -o d.npy
  assay mma '256 0x1p-6' '1; 1' --type e4m3 --via wgmma --explain 0,0)",
        .options =
            {{"A", "MATRIX", "M x K: a .npy or text file, or rows such as '1 2; 3 4'", &arguments->a, {}, true},
             {"B", "MATRIX", "K x N", &arguments->b, {}, true},
             {"C", "MATRIX", "M x N (default zeros)", &arguments->c},
             {"--type", "TYPE", "Of A and B: f16 (default), bf16, tf32, e4m3, e5m2, f64, s8, u8, s4, u4 or b1",
              &arguments->type},
             {"--type-b", "TYPE", "Of B, if it differs", &arguments->type_b},
             {"--sum",
              "",
              "The type of C and D (default: the widest that goes with --type)",
              &arguments->sum,
              {"f32", "f16", "s32", "f64"}},
             {"--via,--route",
              "",
              "The instruction (default mma.sync)",
              &arguments->route,
              {"mma.sync", "mma", "wmma", "wgmma"}},
             {"--explain", "I,J", "Show how the model sums that element, counting from 0", &arguments->explain},
             device_option(arguments->device),
             timeout_option(arguments->timeout),
             {"--format", "", "How to write D (default table)", &arguments->format, {"table", "hex", "csv", "json"}},
             {"-o,--output", "FILE", "Write D there; .npy, .csv and .json choose the format", &arguments->output},
             {"--show-code", "", "Print the PTX to standard error", &arguments->show_code},
             {"-q,--quiet", "", "Print no origin", &arguments->quiet}},
        .run = [arguments] { return run(*arguments); },
    };
}

}  // namespace assay::cli
