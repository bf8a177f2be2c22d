#include <unistd.h>

#include "cli/input_arguments.hpp"
#include "cli/probe_arguments.hpp"
#include "cli/terminal.hpp"
#include "probe/run_rows.hpp"
#include "report/origin.hpp"
#include "report/row_writers.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::cli {
namespace {

constexpr uint64_t most_generated_rows = uint64_t{1} << 32;

struct RunArguments {
    ProbeArguments probe;
    InputArguments inputs;
    std::string format;
    std::string output = "-";
};

int run(const RunArguments& arguments) {
    if (arguments.probe.reads_standard_input() && arguments.inputs.rows_file == "-") {
        bad_input("the snippet and the rows cannot both come from standard input; put one in a file");
    }
    const bool is_array = lower_case(arguments.output).ends_with(".npy");
    if (is_array && !arguments.format.empty()) {
        bad_input("a file ending in .npy is an array; drop --format, or choose another name");
    }
    const Snippet snippet = arguments.probe.read_snippet("snippet");
    if (arguments.probe.show_code && arguments.inputs.is_empty() && !snippet.inputs().empty()) {
        static_cast<void>(arguments.probe.make_probe(open_device(arguments.probe.device), snippet));
        return 0;
    }
    const std::unique_ptr<RowSource> source = arguments.inputs.source(snippet.inputs());
    if (arguments.inputs.is_sweep() && source->size() > most_generated_rows) {
        bad_input("{} are over the limit of 2^32 that run generates; fix some inputs with NAME=V, or use --random N",
                  counted(source->size(), "row"));
    }
    OutputFile file(arguments.output);
    const std::unique_ptr<RowWriter> writer =
        make_row_writer(choose_format(arguments.format, arguments.output, {"npy", "json", "csv"}), file, snippet);

    const Probe probe = arguments.probe.make_probe(open_device(arguments.probe.device), snippet);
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
  assay run @snippet.ptx --rows inputs.npy -o outputs.npy)",
        .options = {{"snippet",
                     "SNIPPET",
                     "PTX as in the manual, @FILE, or - for standard input",
                     &arguments->probe.snippet,
                     {},
                     true},
                    {"values", "NAME=V,V", "An input's value in each row, or one for all",
                     &arguments->inputs.assignments},
                    {"--format",
                     "",
                     "How to write the results (default table)",
                     &arguments->format,
                     {"table", "hex", "json", "csv"}},
                    {"-o,--output", "FILE", "Write the results there; a name ending in .npy gives an array",
                     &arguments->output}},
        .run = [arguments] { return run(*arguments); },
    };
    command.add(arguments->inputs.options());
    command.add(arguments->probe.options());
    return command;
}

}  // namespace assay::cli
