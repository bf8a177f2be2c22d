// diff of two snippets, devices or optimisation levels.

#include <algorithm>

#include "cli/diff_arguments.hpp"
#include "cli/reproduction.hpp"
#include "cli/terminal.hpp"
#include "probe/diff.hpp"
#include "report/origin.hpp"
#include "report/variant_writer.hpp"
#include "support/fail.hpp"

namespace assay::cli {
namespace {

struct Side {
    ProbeArguments arguments;
    Snippet snippet;
};

/// Languages that run on the same devices have the same one.
Isa family_of(const Side& side) {
    const Isa isa = side.snippet.isa();
    return isa == Isa::sass ? Isa::ptx : (isa == Isa::spirv ? Isa::glsl : isa);
}

/// All but its inputs and outputs.
ProbeArguments side_b(const DiffArguments& arguments, const std::optional<std::string>& snippet) {
    const ProbeArguments& a = arguments.a;
    ProbeArguments b = a;
    b.snippet = snippet.value_or(a.snippet);
    b.device = arguments.device_b.value_or(a.device);
    b.isa = arguments.isa_b.value_or(snippet && a.isa != "amdgpu" ? "" : a.isa);
    b.opt_level = arguments.opt_level_b.value_or(a.opt_level);
    b.is_binary = snippet ? arguments.is_binary_b : a.is_binary;
    b.vary.reset();
    return b;
}

std::pair<Side, Side> read_sides(DiffArguments& arguments) {
    const std::optional<std::string> second_snippet = arguments.take_second_snippet();
    const ProbeArguments& a = arguments.a;
    ProbeArguments b = side_b(arguments, second_snippet);
    if (!second_snippet && !arguments.device_b && !arguments.opt_level_b) {
        bad_input("there is no side B; give a second snippet, --device-b, --opt-b, --host or --exact");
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
    std::pair sides(Side{a, read_side(a, text_a, "")}, Side{b, read_side(b, text_b, "-b")});

    // A family's options are for the sides of that family, if there is one.
    for (const auto& [own, other] : {std::pair(&sides.first, &sides.second), {&sides.second, &sides.first}}) {
        if (family_of(*own) != family_of(*other) && family_of(*other) == Isa::amdgpu) {
            own->arguments.amd = {};
        } else if (family_of(*own) != family_of(*other) && family_of(*other) == Isa::glsl) {
            own->arguments.shader = {};
        }
    }
    if (!arguments.device_b && (family_of(sides.first) == Isa::glsl) != (family_of(sides.second) == Isa::glsl)) {
        sides.second.arguments.device.clear();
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
        if (vary && (arguments_.shard || !arguments_.output.emit.empty())) {
            bad_input("--vary gives a line for each value; drop --shard and --emit");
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
        const std::shared_ptr<Device> own = b_.arguments.device == a_.arguments.device && family_of(a_) == family_of(b_)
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
        const int status = output_.write(DiffDocument::of({report}, reproduction, a_.snippet.text()));
        tell_origin(report, a_.arguments.quiet);
        return status;
    }

    /// It looks for an encoding, so it succeeds if any value gives the same as B.
    int run_variants(const Variation& variation) {
        VariantWriter writer(output_.file(), variation, output_.format());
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
    const Pairing pairing_ = pair_up(a_.snippet, b_.snippet);
    std::unique_ptr<RowSource> unread_rows_ = arguments_.inputs.source(pairing_.inputs);
    DiffOutput output_ = arguments_.open_output();
    const std::shared_ptr<Device> device_a_ = open_device_for(a_.snippet.isa(), a_.arguments.device);
    const std::shared_ptr<Device> device_b_ = open_device_b();
};

}  // namespace

int diff_snippets(DiffArguments& arguments) {
    return DiffCommand(arguments).run();
}

}  // namespace assay::cli
