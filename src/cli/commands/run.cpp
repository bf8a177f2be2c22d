#include <unistd.h>

#include <memory>
#include <optional>
#include <string>

#include "cli/command.hpp"
#include "frontend/snippet_options.hpp"
#include "jobs/run/run_request.hpp"
#include "jobs/run/run_rows.hpp"
#include "report/origin.hpp"
#include "report/register_report.hpp"
#include "report/row_writers.hpp"
#include "report/variant_writer.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::cli {
namespace {

void write_single_run(const RegisterRun& run, const std::string& format, OutputFile& file) {
    if (format == "table" || format == "json") {
        file.write(format == "json" ? registers_as_json(run) : registers_as_text(run));
    } else {
        const std::unique_ptr<RowWriter> writer =
            make_row_writer(format, file, {run.inputs.columns(), run.outputs.columns()});
        writer->write(run.inputs, run.outputs);
        writer->finish(run.receipt);
        if (run.scratch != Scratch{}) {
            warn({"the snippet wrote to a scratch buffer, which only the table and JSON show"});
        }
    }
    file.commit();
}

class RunCommand {
public:
    int run() {
        constexpr unsigned most_rows_log2 = 32;
        if (lower_case(output).ends_with(".npy") && !format.empty()) {
            bad_input("a file ending in .npy is an array; drop --format, or choose another name");
        }
        format = choose_format(format, output, {"npy", "json", "csv"});
        const Snippet snippet = request.read_snippet();
        if (const bool shows_code = request.snippet.probe_maker != nullptr;
            shows_code && request.inputs.is_empty() && !snippet.inputs().empty()) {
            static_cast<void>(request.snippet.make_probe(snippet));
            return 0;
        }
        const std::unique_ptr<RowSource> source =
            request.rows_for(snippet, most_rows_log2, "; fix some inputs with NAME=V, or use --random N");
        const LaunchProgress progress(!quiet);
        OutputFile file(output, format == "npy" ? FileKind::array : FileKind::report, force);
        const std::string origin = request.shows_registers(snippet, *source) ? show_registers(snippet, *source, file)
                                                                             : show_rows(snippet, *source, file);
        if (!quiet) {
            tell("origin", origin);
        }
        return 0;
    }

    RunRequest request;
    std::string format;
    std::string output = "-";
    bool force = false;
    bool quiet = false;

private:
    // Each returns the origin.

    std::string show_rows(const Snippet& snippet, RowSource& source, OutputFile& file) const {
        const std::unique_ptr<RowWriter> writer = make_row_writer(format, file, {snippet.inputs(), snippet.outputs()});
        const Probe probe = request.snippet.make_probe(snippet);
        const bool results_fill_terminal = output == "-" && ::isatty(STDOUT_FILENO) != 0;
        ProgressLine progress("row", !quiet && !results_fill_terminal);
        const auto deliver = [&](const Rows& inputs, const Rows& outputs) { writer->write(inputs, outputs); };
        const Receipt receipt = progress.during([&] { return run_rows(probe, source, deliver, progress.callback()); });
        writer->finish(receipt);
        file.commit();
        warn(receipt.warnings);
        if (snippet.outputs().empty()) {
            warn({"the snippet has no output, as each register is read after its last write; name some with --out"});
        }
        return describe(receipt);
    }

    /// In one launch, or one for each value of --vary.
    std::string show_registers(const Snippet& snippet, RowSource& source, OutputFile& file) {
        const Rows inputs = gather_rows(source, snippet.inputs());
        request.fit_group_to(inputs.size());
        const SnippetRequest& how = request.snippet;
        const auto variation = how.vary ? std::optional(Variation::parse(*how.vary, snippet)) : std::nullopt;
        const std::shared_ptr<Device> device = open_new_device(language_of(snippet).platform, how.device);
        const auto run_words = [&](const Snippet& words) {
            return run_registers(how.make_probe(device, words), inputs, !how.outputs);
        };
        if (!variation) {
            const RegisterRun result = run_words(snippet);
            write_single_run(result, format, file);
            return describe(result.receipt);
        }
        VariantWriter writer(file, *variation, format);
        for_each_variant(snippet, *variation, run_words, [&](const Variant<RegisterRun>& variant) {
            writer.write(variant, writer.wants_json() ? registers_as_json : registers_as_text);
        });
        writer.finish();
        return describe(device->info());
    }
};

}  // namespace

Command run_command() {
    const auto arguments = std::make_shared<RunCommand>();
    RunRequest& request = arguments->request;
    const Options own = {
        {"snippet",
         "SNIPPET",
         "PTX, AMD's assembly or SASS, @FILE, or - for standard input",
         &request.snippet.source.code,
         {},
         true},
        {"values", "NAME=V,V", "An input's value in each row, or one for all", &request.inputs.assignments},
        count_option("--registers", "N", "For SASS, watch R0 to R(N-1) for changes (default 32)", request.registers, 1,
                     UINT32_MAX),
        {"--format",
         "",
         "How to write the results (default table)",
         &arguments->format,
         {"table", "hex", "json", "csv"}},
        {"-o,--output", "FILE", "Write the results there; a name ending in .npy gives an array", &arguments->output},
        force_option(arguments->force)};
    return {
        .name = "run",
        .summary = "Run a snippet, one row a lane",
        .examples = R"(  assay run 'fma.rn.f32 d, a, b, c' a=1.5 b=2 c=-0.5
  assay run 'div.full.f32 q, a, b; cvt.rzi.s32.f32 n, q' a=66 b=33 --out q,n
  assay run 'min.f32 d, a, b' -r 'nan 1' -r '0 -0' --format hex
  assay run 'cvt.rzi.s32.f32 d, a' --edges
  assay run 'v_cvt_pkrtz_f16_f32 v10, v4, v5' v4=0.1 v5=1e9 -d model:gfx1036
  assay run @snippet.ptx --rows inputs.npy -o outputs.npy
  assay run 0x000e2200000008000000000000017308 -r 0.5 -r 3.0 --vary 74:76)",
        .options = own + input_options(request.inputs) + snippet_options(request.snippet, arguments->quiet),
        .run = [arguments] { return arguments->run(); },
    };
}

}  // namespace assay::cli
