#include "cli/snippet_comparison.hpp"

#include <algorithm>

#include "cli/reproduction.hpp"
#include "probe/diff.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::cli {
namespace {

using Side = SnippetComparison::Side;

Isa family_of(const Side& side) {
    return cli::family_of(side.snippet.isa());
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

/// Only a driver's compiler has levels, and it sees no machine code.
bool has_compiler(const Side& side) {
    const Isa language = side.snippet.isa();
    return side.device->info().is_hardware && language != Isa::sass && language != Isa::amdgpu;
}

}  // namespace

SnippetComparison::SnippetComparison(DiffArguments& arguments) : arguments_(arguments), sides_(read_sides(arguments)) {}

/// A lone input is mostly a slip in a name. It is not if the user spoke of it, or if the other side is a constant.
Pairing SnippetComparison::pair_sides() const {
    Pairing pairing = pair_up(a().snippet, b().snippet);
    for (const Side* side : {&a(), &b()}) {
        if (side->arguments.inputs || side->arguments.outputs || side->snippet.inputs().empty()) {
            return pairing;
        }
    }
    const auto given = arguments_.inputs.named_bits(pairing.inputs);
    for (size_t index = 0; index < pairing.inputs.size(); ++index) {
        const std::string& name = pairing.inputs[index].name;
        const bool is_of_a = std::ranges::count(pairing.a.inputs, index) != 0;
        if (is_of_a != (std::ranges::count(pairing.b.inputs, index) != 0) && !given.contains(name)) {
            bad_input(
                "input {} of {} has no partner; rename it, fix it with {}=VALUE, or say with --out what to compare",
                in_quotes(name), is_of_a ? "A" : "B", name);
        }
    }
    return pairing;
}

void SnippetComparison::require_two_sides() const {
    if (arguments_.opt_level_b && !has_compiler(b())) {
        unsupported("{} does not compile this code, so --opt-b would change nothing; compare levels on a GPU",
                    b().device->info().id);
    }
    const bool has_default = a().arguments.device.empty() != b().arguments.device.empty();
    if (has_default && a().device == b().device && !a().device->info().is_hardware &&
        a().snippet.text() == b().snippet.text()) {
        unsupported("there is no GPU here, so the model would be compared with itself; name both devices");
    }
}

void SnippetComparison::open_devices(const DeviceOpener& open) {
    sides_.second.device = sides_.first.device = open(a().snippet.isa(), a().arguments.device);
    if (b().arguments.device != a().arguments.device || family_of(a()) != family_of(b())) {
        const std::shared_ptr<Device> own = open(b().snippet.isa(), b().arguments.device);
        sides_.second.device = own->info().id == a().device->info().id ? a().device : own;
    }
    require_two_sides();
}

DiffDocument SnippetComparison::compare(const Snippet& snippet_a, const Progress& progress) {
    const InputArguments& inputs = arguments_.inputs;
    const std::unique_ptr<RowSource> source = unread_rows_ ? std::move(unread_rows_) : inputs.source(pairing_.inputs);
    const Probe probe_a = a().arguments.make_probe(a().device, snippet_a);
    const Probe probe_b = b().arguments.make_probe(b().device, b().snippet);

    DiffOptions options = options_;
    options.progress = progress;
    const DiffReport report = inputs.is_sweep() ? diff(probe_a, probe_b, inputs.sweep(pairing_.inputs), options)
                                                : diff(probe_a, probe_b, *source, options);
    const Reproduction starts{a().arguments.run_command_line(probe_a), b().arguments.run_command_line(probe_b)};
    return DiffDocument::of({report}, reproduce(starts, report, pairing_, inputs), snippet_a.text());
}

}  // namespace assay::cli
