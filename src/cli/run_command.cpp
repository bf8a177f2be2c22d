#include <unistd.h>

#include "cli/run_arguments.hpp"
#include "cli/terminal.hpp"
#include "io/settings.hpp"
#include "probe/register_run.hpp"
#include "probe/run_rows.hpp"
#include "probe/variation.hpp"
#include "report/origin.hpp"
#include "report/row_writers.hpp"
#include "support/fail.hpp"
#include "support/loading_limit.hpp"
#include "support/text.hpp"

namespace assay::cli {
namespace {

constexpr uint64_t most_generated_rows = uint64_t{1} << 32;

Snippet read_snippet(RunArguments& arguments) {
    const SnippetText text = arguments.probe.read_text("snippet");
    if (text.isa == Isa::sass && !arguments.probe.inputs) {
        infer_register_inputs(arguments);
    }
    SnippetOptions options = arguments.probe.snippet_options(text);
    if (arguments.registers) {
        options.registers = parse_count("--registers", *arguments.registers, 1, sass::most_registers);
    }
    if (text.isa != Isa::sass && (arguments.registers || arguments.probe.vary)) {
        bad_input("--registers and --vary are for SASS, and {} is not", text.name);
    }
    const LoadingLimit limit(parse_timeout(arguments.probe.timeout));
    return Snippet(text.text, options);
}

/// Many rows with chosen outputs are streamed, as for PTX.
bool shows_registers(const RunArguments& arguments, const Snippet& snippet, const RowSource& source) {
    const bool are_few = source.size() != 0 && source.size() <= RegisterRun::most_rows;
    return snippet.isa() == Isa::sass && (are_few || !arguments.probe.outputs || arguments.probe.vary);
}

int run(RunArguments& arguments) {
    if (arguments.probe.reads_standard_input() && arguments.inputs.rows_file == "-") {
        bad_input("the snippet and the rows cannot both come from standard input; put one in a file");
    }
    const bool is_array = lower_case(arguments.output).ends_with(".npy");
    if (is_array && !arguments.format.empty()) {
        bad_input("a file ending in .npy is an array; drop --format, or choose another name");
    }
    const Snippet snippet = read_snippet(arguments);
    if (arguments.probe.show_code && arguments.inputs.is_empty() && !snippet.inputs().empty()) {
        static_cast<void>(arguments.probe.make_probe(open_device_for(snippet.isa(), arguments.probe.device), snippet));
        return 0;
    }
    const std::unique_ptr<RowSource> source = arguments.inputs.source(snippet.inputs());
    if (arguments.inputs.is_sweep() && source->size() > most_generated_rows) {
        bad_input("{} are over the limit of 2^32 that run generates; fix some inputs with NAME=V, or use --random N",
                  counted(source->size(), "row"));
    }
    if (shows_registers(arguments, snippet, *source)) {
        return show_registers(arguments, snippet, *source);
    }
    OutputFile file = arguments.open_output();
    const std::unique_ptr<RowWriter> writer =
        make_row_writer(arguments.chosen_format(), file, {snippet.inputs(), snippet.outputs()});

    const Probe probe = arguments.probe.make_probe(open_device_for(snippet.isa(), arguments.probe.device), snippet);
    const bool results_fill_terminal = arguments.output == "-" && ::isatty(STDOUT_FILENO) != 0;
    ProgressLine progress("row", !arguments.probe.quiet && !results_fill_terminal);
    const auto deliver = [&](const Rows& inputs, const Rows& outputs) { writer->write(inputs, outputs); };
    const Receipt receipt = progress.during([&] { return run_rows(probe, *source, deliver, progress.callback()); });
    writer->finish(receipt);
    file.commit();

    warn(receipt.warnings);
    if (snippet.outputs().empty()) {
        warn({"the snippet has no output, as each register is read after its last write; name some with --out"});
    }
    if (!arguments.probe.quiet) {
        tell("origin", describe(receipt));
    }
    return 0;
}

}  // namespace

Command run_command() {
    const auto arguments = std::make_shared<RunArguments>();
    Command command{
        .name = "run",
        .summary = "Run a snippet, one row a lane",
        .examples = R"(  assay run 'fma.rn.f32 d, a, b, c' a=1.5 b=2 c=-0.5
  assay run 'div.full.f32 q, a, b; cvt.rzi.s32.f32 n, q' a=66 b=33 --out q,n
  assay run 'min.f32 d, a, b' -r 'nan 1' -r '0 -0' --format hex
  assay run 'cvt.rzi.s32.f32 d, a' --edges
  assay run 'v_cvt_pkrtz_f16_f32 v10, v4, v5' v4=0.1 v5=1e9 -d model:gfx1036
  assay run @snippet.ptx --rows inputs.npy -o outputs.npy
  assay run 0x000e2200000008000000000000017308 -r 0.5 -r 3.0 --vary 74:76)",
        .options = {{"snippet",
                     "SNIPPET",
                     "PTX, AMD's assembly or SASS words, @FILE, or - for standard input",
                     &arguments->probe.snippet,
                     {},
                     true},
                    {"values", "NAME=V,V", "An input's value in each row, or one for all",
                     &arguments->inputs.assignments},
                    {"--registers", "N", "For SASS, watch R0 to R(N-1) for changes (default 32)",
                     &arguments->registers},
                    {"--format",
                     "",
                     "How to write the results (default table)",
                     &arguments->format,
                     {"table", "hex", "json", "csv"}},
                    {"-o,--output", "FILE", "Write the results there; a name ending in .npy gives an array",
                     &arguments->output},
                    force_option(arguments->force)},
        .run = [arguments] { return run(*arguments); },
    };
    command.add(arguments->inputs.options());
    command.add(arguments->probe.options());
    return command;
}

}  // namespace assay::cli
