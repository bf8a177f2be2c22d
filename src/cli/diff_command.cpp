#include <algorithm>

#include "cli/input_arguments.hpp"
#include "cli/probe_arguments.hpp"
#include "cli/reproduction.hpp"
#include "cli/terminal.hpp"
#include "io/settings.hpp"
#include "probe/diff.hpp"
#include "probe/pairing.hpp"
#include "report/diff_report.hpp"
#include "report/origin.hpp"
#include "report/variant_writer.hpp"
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
    bool is_binary_b = false;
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

    /// All but its inputs and outputs.
    [[nodiscard]] ProbeArguments side_b(const std::optional<std::string>& snippet) const {
        ProbeArguments b = a;
        b.snippet = snippet.value_or(a.snippet);
        b.device = device_b.value_or(a.device);
        b.isa = isa_b.value_or(snippet && a.isa != "amdgpu" ? "" : a.isa);
        b.opt_level = opt_level_b.value_or(a.opt_level);
        b.is_binary = snippet ? is_binary_b : a.is_binary;
        b.vary.reset();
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

struct Side {
    ProbeArguments arguments;
    Snippet snippet;
};

bool is_amd(const Side& side) {
    return side.snippet.isa() == Isa::amdgpu;
}

Side read_side(const ProbeArguments& arguments, const SnippetText& text, std::string_view suffix) {
    if (text.isa == Isa::sass && (!arguments.inputs || !arguments.outputs)) {
        bad_input(
            "raw words do not say what they read and write; name the registers of {0}, as in --in{1} R0:f32 --out{1} "
            "R1:f32",
            text.name, suffix);
    }
    return {arguments, Snippet(text.text, arguments.snippet_options(text))};
}

std::pair<Side, Side> read_sides(DiffArguments& arguments) {
    const std::optional<std::string> second_snippet = arguments.take_second_snippet();
    const ProbeArguments& a = arguments.a;
    ProbeArguments b = arguments.side_b(second_snippet);
    if (!second_snippet && !arguments.device_b && !arguments.opt_level_b) {
        bad_input("there is no side B; give a second snippet, --device-b or --opt-b");
    }
    const bool readers[] = {a.reads_standard_input(), second_snippet && b.reads_standard_input(),
                            arguments.inputs.rows_file == "-"};
    if (std::ranges::count(readers, true) > 1) {
        bad_input("only one of the snippets and rows can come from standard input; put the others in files");
    }
    const SnippetText text_a = a.read_text(second_snippet ? "snippet A" : "snippet");
    const SnippetText text_b = second_snippet || b.isa != a.isa ? b.read_text("snippet B") : text_a;

    // Another language has other names.
    const bool shares_names = text_a.isa == text_b.isa;
    b.inputs = arguments.inputs_b || !shares_names ? arguments.inputs_b : a.inputs;
    b.outputs = arguments.outputs_b || !shares_names ? arguments.outputs_b : a.outputs;
    std::pair sides(read_side(a, text_a, ""), read_side(b, text_b, "-b"));
    if (is_amd(sides.first) != is_amd(sides.second)) {
        (is_amd(sides.first) ? sides.second : sides.first).arguments.amd = {};
    }
    return sides;
}

class DiffCommand {
public:
    explicit DiffCommand(DiffArguments& arguments) : DiffCommand(arguments, read_sides(arguments)) {}

    int run() {
        const std::optional<std::string>& vary = a_.arguments.vary;
        if (vary && arguments_.inputs.rows_file == "-") {
            bad_input("--vary reads the rows once for each value; put them in a file");
        }
        return vary ? run_variants(Variation::parse(*vary, a_.snippet)) : run_once();
    }

private:
    struct Outcome {
        DiffReport report;
        Reproduction reproduction;
    };

    DiffCommand(const DiffArguments& arguments, std::pair<Side, Side> sides)
        : arguments_(arguments), a_(std::move(sides.first)), b_(std::move(sides.second)) {}

    [[nodiscard]] std::shared_ptr<Device> open_device_b() const {
        const std::shared_ptr<Device> own = b_.arguments.device == a_.arguments.device && is_amd(a_) == is_amd(b_)
                                                ? device_a_
                                                : open_device_for(b_.snippet.isa(), b_.arguments.device);
        return own->info().id == device_a_->info().id ? device_a_ : own;
    }

    Outcome compare(const Snippet& snippet_a) {
        const InputArguments& inputs = arguments_.inputs;
        const std::unique_ptr<RowSource> source =
            unread_rows_ ? std::move(unread_rows_) : inputs.source(pairing_.inputs);
        const Probe probe_a = a_.arguments.make_probe(device_a_, snippet_a);
        const Probe probe_b = b_.arguments.make_probe(device_b_, b_.snippet);

        ProgressLine progress("input", !a_.arguments.quiet);
        DiffOptions options = options_;
        options.progress = progress.callback();
        DiffReport report = progress.during([&] {
            return inputs.is_sweep() ? diff(probe_a, probe_b, inputs.sweep(pairing_.inputs), options)
                                     : diff(probe_a, probe_b, *source, options);
        });
        if (!device_a_->info().is_hardware && device_a_ == device_b_ &&
            probe_a.options().opt_level != probe_b.options().opt_level) {
            report.warnings.emplace_back(
                "the model has no compiler, so --opt changes nothing on it; compare levels on a GPU");
        }
        const Reproduction starts{a_.arguments.run_command_line(probe_a), b_.arguments.run_command_line(probe_b)};
        return {report, reproduce(starts, report, pairing_, inputs)};
    }

    int run_once() {
        const auto [report, reproduction] = compare(a_.snippet);
        if (format_ == "csv") {
            file_.write(diff_as_csv(report));
        } else {
            file_.write(format_ == "json" ? diff_as_json(report, reproduction) : diff_as_text(report, reproduction));
        }
        file_.commit();
        tell_origin(report, a_.arguments.quiet);
        return report.different == 0 ? 0 : 1;
    }

    /// It looks for an encoding, so it succeeds if any value gives the same as B.
    int run_variants(const Variation& variation) {
        VariantWriter writer(file_, variation, format_);
        const auto render = [&](const Outcome& outcome) {
            return writer.wants_json() ? diff_as_json(outcome.report, outcome.reproduction)
                                       : diff_as_line(outcome.report);
        };
        bool any_is_same = false;
        const auto deliver = [&](const Variant<Outcome>& variant) {
            any_is_same |= variant.result && variant.result->report.different == 0;
            writer.write(variant, render);
        };
        for_each_variant(
            a_.snippet, variation, [this](const Snippet& varied) { return compare(varied); }, deliver);
        writer.finish();
        warn(pairing_.warnings);
        if (!a_.arguments.quiet) {
            tell("origin of A", describe(device_a_->info()));
            tell("origin of B", describe(device_b_->info()));
        }
        return any_is_same ? 0 : 1;
    }

    // In this order, bad input is refused before a device is opened.
    const DiffArguments& arguments_;
    const Side a_;
    const Side b_;
    const DiffOptions options_ = arguments_.diff_options();
    const std::string format_ = choose_format(arguments_.format, arguments_.output, {"json", "csv"});
    const Pairing pairing_ = pair_up(a_.snippet, b_.snippet);
    std::unique_ptr<RowSource> unread_rows_ = arguments_.inputs.source(pairing_.inputs);
    OutputFile file_{arguments_.output};
    const std::shared_ptr<Device> device_a_ = open_device_for(a_.snippet.isa(), a_.arguments.device);
    const std::shared_ptr<Device> device_b_ = open_device_b();
};

}  // namespace

Command diff_command() {
    const auto arguments = std::make_shared<DiffArguments>();
    Command command{
        .name = "diff",
        .summary = "Show where two snippets, devices or optimisation levels differ",
        .examples = R"(  assay diff 'rcp.approx.ftz.f32 d, a' 'rcp.rn.f32 d, a' --all
  assay diff 'div.full.f32 d, a, b' 'div.rn.f32 d, a, b' --all --range a=1:2 b=3 --ulp 1
  assay diff 'fma.rn.f64 d, a, b, c' -d cuda --device-b model --random 1e6 --seed 7
  assay diff @snippet.ptx -d cuda --opt-b 0 --edges
  assay diff @words.sass 'ex2.approx.ftz.f32 d, a' --in R0:f32 --out R1:f32 --all)",
        .options =
            {
                {"A",
                 "SNIPPET",
                 "PTX, AMD's assembly or SASS words, @FILE, or - for standard input",
                 &arguments->a.snippet,
                 {},
                 true},
                {"B", "[SNIPPET] NAME=V", "The second snippet, if any, then inputs to fix",
                 &arguments->inputs.assignments},
                {"--device-b", "DEVICE", "Side B's device (default: A's)", &arguments->device_b},
                {"--opt-b", "0..3", "Side B's optimisation level (default: A's)", &arguments->opt_level_b},
                {"--isa-b", "ISA", "Side B's language (default: inferred)", &arguments->isa_b},
                {"--binary-b", "", "The second snippet names a file of SASS words", &arguments->is_binary_b},
                {"--in-b", "NAMES", "Side B's inputs (default: --in, if the language is the same)",
                 &arguments->inputs_b},
                {"--out-b", "NAMES", "Side B's outputs (default: --out, likewise)", &arguments->outputs_b},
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
        .run = [arguments] { return DiffCommand(*arguments).run(); },
    };
    command.add(arguments->inputs.options());
    command.add(arguments->a.options());
    return command;
}

}  // namespace assay::cli
