#include "cli/input_arguments.hpp"
#include "cli/probe_arguments.hpp"
#include "cli/terminal.hpp"
#include "io/settings.hpp"
#include "probe/diff.hpp"
#include "probe/pairing.hpp"
#include "report/diff_report.hpp"
#include "report/origin.hpp"
#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace assay::cli {
namespace {

struct DiffArguments {
    ProbeArguments a;
    std::optional<std::string> device_b;
    std::optional<std::string> isa_b;
    std::optional<std::string> opt_level_b;
    std::optional<std::string> inputs_b;
    std::optional<std::string> outputs_b;
    InputArguments inputs;
    std::string nan;
    std::string zero;
    std::string ulp = "0";
    std::string examples = "5";
    std::string path;
    std::string format;
    std::string output = "-";

    /// Takes B's snippet, if there is one, from the front of the assignments.
    std::optional<std::string> take_second_snippet() {
        std::vector<std::string>& rest = inputs.assignments;
        if (rest.empty() || is_assignment(rest.front())) {
            return std::nullopt;
        }
        std::string snippet = std::move(rest.front());
        rest.erase(rest.begin());
        return snippet;
    }

    [[nodiscard]] ProbeArguments side_b(const std::optional<std::string>& snippet) const {
        ProbeArguments b = a;
        b.snippet = snippet.value_or(a.snippet);
        b.device = device_b.value_or(a.device);
        b.isa = isa_b.value_or(a.isa);
        b.opt_level = opt_level_b.value_or(a.opt_level);
        b.inputs = inputs_b ? inputs_b : a.inputs;
        b.outputs = outputs_b ? outputs_b : a.outputs;
        return b;
    }

    [[nodiscard]] DiffOptions diff_options() const {
        DiffOptions options{
            .tolerance = {nan == "any", zero == "any", parse_count("--ulp", ulp, 0, UINT64_MAX)},
            .examples = static_cast<unsigned>(parse_count("--examples", examples, 0, DiffOptions::most_examples))};
        if (!path.empty() && path != "automatic") {
            options.path = path == "fused" ? SweepPath::fused : SweepPath::general;
        }
        return options;
    }
};

/// The rows that a command needs to show an example: itself alone, or its whole group where threads interact.
/// Nothing if they can no longer be had.
std::optional<Rows> rows_around(const DiffExample& example, const DiffReport& report, const Pairing& pairing,
                                const InputArguments& inputs) {
    if (pairing.a.snippet.parsed().is_per_thread && pairing.b.snippet.parsed().is_per_thread) {
        Rows alone(pairing.inputs, 1);
        for (size_t column = 0; column < example.inputs.size(); ++column) {
            alone.set(0, column, example.inputs[column]);
        }
        return alone;
    }
    if (!inputs.is_sweep()) {
        return std::nullopt;
    }
    const uint64_t group_size = report.receipt_a.group_size;
    const uint64_t first = example.index / group_size * group_size;
    Rows group(pairing.inputs, std::min(group_size, report.inputs - first));
    Sweep(pairing.inputs, inputs.sweep(pairing.inputs)).fill(first, group);
    return group;
}

std::string assignments_for(const ptx::SweepSide& side, const Rows& rows) {
    std::string text;
    for (size_t index = 0; index < side.inputs.size(); ++index) {
        const Column& input = side.snippet.inputs()[index];
        std::string assignment = input.name + "=";
        for (size_t row = 0; row < rows.size(); ++row) {
            assignment +=
                fmt::format("{}0x{}", row == 0 ? "" : ",", format_bits(rows.get(row, side.inputs[index]), input.type));
        }
        text += " " + shell_word(assignment);
    }
    return text;
}

/// The arguments that gave the rows, again.
std::string repeated_rows(const InputArguments& inputs) {
    std::string text;
    for (const std::string& assignment : inputs.assignments) {
        text += " " + shell_word(assignment);
    }
    for (const std::string& row : inputs.rows) {
        text += " -r " + shell_word(row);
    }
    text += inputs.rows_file.empty() ? "" : " --rows " + shell_word(inputs.rows_file);
    return text + (inputs.bare_hex ? " --hex-input" : "");
}

void tell_origin(const DiffReport& report, bool quiet) {
    warn(report.warnings);
    warn(report.receipt_a.warnings);
    if (report.receipt_b.warnings != report.receipt_a.warnings) {
        warn(report.receipt_b.warnings);
    }
    if (!quiet) {
        tell("origin of A", describe(report.receipt_a));
        tell("origin of B", describe(report.receipt_b));
    }
}

int run(DiffArguments& arguments) {
    const std::optional<std::string> second_snippet = arguments.take_second_snippet();
    const ProbeArguments& a = arguments.a;
    const ProbeArguments b = arguments.side_b(second_snippet);
    const InputArguments& inputs = arguments.inputs;
    if (!second_snippet && !arguments.device_b && !arguments.opt_level_b) {
        bad_input("there is no side B; give a second snippet, --device-b or --opt-b");
    }
    if (int{a.reads_standard_input()} + int{second_snippet && b.reads_standard_input()} + int{inputs.rows_file == "-"} >
        1) {
        bad_input("only one of the snippets and rows can come from standard input; put the others in files");
    }
    DiffOptions options = arguments.diff_options();
    const Snippet snippet_a = a.read_snippet(second_snippet ? "snippet A" : "snippet");
    const bool is_one_snippet = !second_snippet && b.inputs == a.inputs && b.outputs == a.outputs && b.isa == a.isa;
    const Snippet snippet_b = is_one_snippet ? snippet_a : b.read_snippet("snippet B");
    const Pairing pairing = pair_up(snippet_a, snippet_b);
    const std::unique_ptr<RowSource> source = inputs.source(pairing.inputs);
    OutputFile file(arguments.output);

    const std::shared_ptr<Device> device_a = open_device(a.device);
    std::shared_ptr<Device> device_b = b.device == a.device ? device_a : open_device(b.device);
    device_b = device_b->info().id == device_a->info().id ? device_a : device_b;
    const Probe probe_a = a.make_probe(device_a, snippet_a);
    const Probe probe_b = b.make_probe(device_b, snippet_b);

    ProgressLine progress("input", !a.quiet);
    options.progress = progress.callback();
    DiffReport report = progress.during([&] {
        return inputs.is_sweep() ? diff(probe_a, probe_b, inputs.sweep(pairing.inputs), options)
                                 : diff(probe_a, probe_b, *source, options);
    });
    if (!device_a->info().is_hardware && device_a == device_b &&
        probe_a.options().opt_level != probe_b.options().opt_level) {
        report.warnings.emplace_back(
            "the model has no compiler, so --opt changes nothing on it; compare levels on a GPU");
    }

    Reproduction reproduction;
    if (!report.examples.empty()) {
        const std::optional<Rows> rows = rows_around(report.examples.front(), report, pairing, inputs);
        reproduction.a =
            a.run_command_line(probe_a) + (rows ? assignments_for(pairing.a, *rows) : repeated_rows(inputs));
        reproduction.b =
            b.run_command_line(probe_b) + (rows ? assignments_for(pairing.b, *rows) : repeated_rows(inputs));
    }
    const std::string format = choose_format(arguments.format, arguments.output, {"json", "csv"});
    if (format == "csv") {
        file.write(diff_as_csv(report));
    } else {
        file.write(format == "json" ? diff_as_json(report, reproduction) : diff_as_text(report, reproduction));
    }
    file.commit();
    tell_origin(report, a.quiet);
    return report.different == 0 ? 0 : 1;
}

}  // namespace

Command diff_command() {
    const auto arguments = std::make_shared<DiffArguments>();
    Command command{
        .name = "diff",
        .summary = "Show where two snippets, devices or optimisation levels differ",
        .examples = R"(  assay diff 'rcp.approx.ftz.f32 d, a' 'rcp.rn.f32 d, a' --all
  assay diff 'div.full.f32 d, a, b' 'div.rn.f32 d, a, b' --all --range a=1:2 b=3 --ulp 1
  assay diff 'fma.rn.f64 d, a, b, c' -d cuda --device-b model --random 1e6 --seed 7
  assay diff @snippet.ptx -d cuda --opt-b 0 --edges)",
        .options =
            {
                {"A",
                 "SNIPPET",
                 "PTX as in the manual, @FILE, or - for standard input",
                 &arguments->a.snippet,
                 {},
                 true},
                {"B", "[SNIPPET] NAME=V", "The second snippet, if any, then inputs to fix",
                 &arguments->inputs.assignments},
                {"--device-b", "DEVICE", "Side B's device (default: A's)", &arguments->device_b},
                {"--opt-b", "0..3", "Side B's optimisation level (default: A's)", &arguments->opt_level_b},
                {"--isa-b", "ISA", "Side B's language (default: A's)", &arguments->isa_b},
                {"--in-b", "NAMES", "Side B's inputs (default: --in)", &arguments->inputs_b},
                {"--out-b", "NAMES", "Side B's outputs (default: --out)", &arguments->outputs_b},
                {"--nan", "", "With any, all NaNs are equal", &arguments->nan, {"bits", "any"}},
                {"--zero", "", "With any, +0 equals -0", &arguments->zero, {"bits", "any"}},
                {"--ulp", "N", "Numbers at most N ulp apart are equal", &arguments->ulp},
                {"--examples", "N", "How many differing inputs to list (default 5, at most 256)", &arguments->examples},
                {"--path",
                 "",
                 "Where a sweep is generated and reduced",
                 &arguments->path,
                 {"automatic", "general", "fused"}},
                {"--format",
                 "",
                 "How to write the report (default table)",
                 &arguments->format,
                 {"table", "json", "csv"}},
                {"-o,--output", "FILE", "Write the report there", &arguments->output},
            },
        .run = [arguments] { return run(*arguments); },
    };
    command.add(arguments->inputs.options());
    command.add(arguments->a.options());
    return command;
}

}  // namespace assay::cli
