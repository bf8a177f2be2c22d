#include "jobs/diff/snippet_comparison.hpp"

#include <algorithm>

#include "jobs/diff/diff.hpp"
#include "jobs/diff/reproduction.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

using ComparedSide = SnippetComparison::Side;

const Platform& platform_of(const ComparedSide& side) {
    return language_of(side.snippet).platform;
}

/// All but its inputs and outputs.
SnippetRequest request_for_b(const DiffRequest& request) {
    const SnippetRequest& a = request.a;
    SnippetRequest b = a;
    if (request.b.code) {
        b.source = {*request.b.code, std::nullopt, request.b.is_binary, a.source.flags, a.source.isa};
    }
    b.source.isa = request.b.isa ? request.b.isa : b.source.isa;
    b.device = request.b.device.value_or(a.device);
    b.opt_level = request.b.opt_level.value_or(a.opt_level);
    b.source.flags.fast_math |= request.b.fast_math;
    b.vary.reset();
    return b;
}

std::pair<ComparedSide, ComparedSide> read_sides(const DiffRequest& request) {
    const bool has_two_snippets = request.b.code.has_value();
    const SnippetRequest& a = request.a;
    SnippetRequest b = request_for_b(request);
    if (!has_two_snippets && !request.b.device && !request.b.opt_level && !request.b.fast_math) {
        bad_input("there is no side B; give a second snippet, --device-b, --opt-b, --host or --exact");
    }
    const bool readers[] = {a.source.is_standard_input(), has_two_snippets && b.source.is_standard_input(),
                            request.inputs.rows_file == "-"};
    if (std::ranges::count(readers, true) > 1) {
        bad_input("only one of the snippets and rows can come from standard input; put the others in files");
    }
    const SnippetText text_a = a.read_text(has_two_snippets ? "snippet A" : "snippet");
    const bool a_has_flags = language_of(text_a.isa).traits.has_compiler_flags;
    if (a_has_flags) {
        b.source.likely_isa = text_a.isa;
    }
    const SnippetText text_b =
        has_two_snippets || b.source.isa != a.source.isa || request.b.fast_math ? b.read_text("snippet B") : text_a;

    // Another language has other names.
    const bool shares_names = text_a.isa == text_b.isa;
    b.inputs = request.b.inputs || !shares_names ? request.b.inputs : a.inputs;
    b.outputs = request.b.outputs || !shares_names ? request.b.outputs : a.outputs;
    std::pair sides(ComparedSide{a, a.parse(text_a)}, ComparedSide{b, b.parse(text_b, "-b")});
    if (!shares_names && (a_has_flags || language_of(text_b.isa).traits.has_compiler_flags)) {
        (a_has_flags ? sides.second : sides.first).request.source.flags = {};
    }
    if (&platform_of(sides.first) == &platform_of(sides.second)) {
        return sides;
    }

    // A platform's options are for its own side.
    for (const auto& [own, other] : {std::pair(&sides.first, &sides.second), {&sides.second, &sides.first}}) {
        std::erase_if(own->request.settings, [&platform = platform_of(*other)](const auto& setting) {
            return platform.has_option(setting.first);
        });
    }
    // Some names mean another device for each platform.
    if (!request.b.device &&
        (platform_of(sides.first).model({}).empty() || platform_of(sides.second).model({}).empty())) {
        sides.second.request.device.clear();
    }
    return sides;
}

}  // namespace

SnippetComparison::SnippetComparison(const DiffRequest& request) : request_(request), sides_(read_sides(request)) {}

/// A lone input is mostly a slip in a name. It is not if the user spoke of it, or if the other side is a constant.
Pairing SnippetComparison::pair_sides() const {
    Pairing pairing = pair_up(a().snippet, b().snippet);
    for (const Side* side : {&a(), &b()}) {
        if (side->request.inputs || side->request.outputs || side->snippet.inputs().empty()) {
            return pairing;
        }
    }
    const auto given = request_.inputs.named_bits(pairing.inputs);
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
    if (request_.b.opt_level && !(b().device->info().compiles() && language_of(b().snippet).traits.is_compiled)) {
        unsupported("{} does not compile this code, so --opt-b would change nothing; compare levels on a GPU",
                    b().device->info().id);
    }
    const bool has_default = a().request.device.empty() != b().request.device.empty();
    if (has_default && a().device == b().device && !a().device->info().is_hardware &&
        a().snippet.text() == b().snippet.text()) {
        unsupported("there is no GPU here, so the model would be compared with itself; name both devices");
    }
}

void SnippetComparison::open_devices(const DeviceOpener& open) {
    sides_.second.device = sides_.first.device = open(platform_of(a()), a().request.device);
    if (b().request.device != a().request.device || &platform_of(a()) != &platform_of(b())) {
        const std::shared_ptr<Device> own = open(platform_of(b()), b().request.device);
        sides_.second.device = own->info().id == a().device->info().id ? a().device : own;
    }
    require_two_sides();
}

DiffDocument SnippetComparison::compare(const Snippet& snippet_a, const Progress& progress) {
    const InputRequest& inputs = request_.inputs;
    const std::unique_ptr<RowSource> source = unread_rows_ ? std::move(unread_rows_) : inputs.source(pairing_.inputs);
    const Probe probe_a = a().request.make_probe(a().device, snippet_a);
    const Probe probe_b = b().request.make_probe(b().device, b().snippet);

    DiffOptions options = request_.options;
    options.progress = progress;
    const DiffReport report = inputs.is_sweep() ? diff(probe_a, probe_b, inputs.sweep(pairing_.inputs), options)
                                                : diff(probe_a, probe_b, *source, options);
    const Reproduction starts{run_command_for(a().request, probe_a), run_command_for(b().request, probe_b)};
    DiffDocument document =
        DiffDocument::of({report}, reproduce(starts, report, pairing_, inputs), shown_text(a().request, snippet_a));
    add_corners(document, probe_a, request_);
    return document;
}

}  // namespace assay
