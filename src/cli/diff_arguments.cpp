#include "cli/diff_arguments.hpp"

#include <algorithm>

#include "io/settings.hpp"
#include "probe/shards.hpp"
#include "support/fail.hpp"
#include "support/loading_limit.hpp"

namespace assay::cli {

std::vector<Option> DiffArguments::options() {
    std::vector<Option> list = {
        {"--device-b", "DEVICE", "Side B's device (default: A's)", &device_b},
        {"--opt-b", "0..3", "Side B's optimisation level (default: A's)", &opt_level_b},
        {"--isa-b", "ISA", "Side B's language (default: inferred)", &isa_b},
        {"--binary-b", "", "The second snippet names a file of SASS words", &is_binary_b},
        {"--in-b", "NAMES", "Side B's inputs (default: --in, if the language is the same)", &inputs_b},
        {"--out-b", "NAMES", "Side B's outputs (default: --out, likewise)", &outputs_b},
        {"--host", "FILE:FUNCTION", "Side B is your function, in C, C++ or a shared library", &host},
        {"--host-flags", "FLAGS", "More for its compiler, as in --host-flags='-I include'", &host_flags},
        {"--prototype", "TEXT", "A library function's declaration in C, which a shared library needs", &prototype},
        {"--exact", "FUNCTION", "Side B is the correctly rounded exp2, log2, sin, rcp, div, convert...", &exact},
        {"--rounding", "", "How --exact rounds (default nearest)", &rounding, rounding_names},
        {"--nan", "", "With any, all NaNs are equal", &nan, {"bits", "any"}},
        {"--zero", "", "With any, +0 equals -0", &zero, {"bits", "any"}},
        {"--ulp", "N", "Numbers at most N ulp apart are equal", &ulp},
        {"--examples", "N", "How many differing inputs to list (default 5, at most 256)", &examples},
        {"--path", "", "Where a sweep is generated and reduced", &path, {"automatic", "general", "fused"}},
        {"--shard", "K/N", "Do part K of N, and write it for merge", &shard},
    };
    std::ranges::move(inputs.options(), std::back_inserter(list));
    std::ranges::move(a.options(), std::back_inserter(list));
    return list;
}

void DiffArguments::refuse_stray_options() const {
    if (!exact && !(rounding + output.plot).empty()) {
        bad_input("--rounding and --plot go with --exact FUNCTION");
    }
    if (!host && !(host_flags + prototype).empty()) {
        bad_input("--host-flags and --prototype go with --host FILE:FUNCTION");
    }
}

void DiffArguments::require_no_second_snippet() {
    const bool has_other_side = take_second_snippet() || device_b || opt_level_b || isa_b || inputs_b || outputs_b;
    if (has_other_side || (host && exact) || a.vary) {
        bad_input("a function or --exact is all of side B; drop any second snippet, its options and --vary");
    }
}

std::optional<std::string> DiffArguments::take_second_snippet() {
    std::vector<std::string>& rest = inputs.assignments;
    if (rest.empty() || is_assignment(rest.front())) {
        return second_snippet;
    }
    std::string snippet = std::move(rest.front());
    rest.erase(rest.begin());
    return snippet;
}

DiffOptions DiffArguments::diff_options() const {
    DiffOptions options{
        .tolerance = {nan == "any", zero == "any", parse_count("--ulp", ulp, 0, UINT64_MAX)},
        .examples = static_cast<unsigned>(parse_count("--examples", examples, 0, DiffOptions::most_examples)),
        .shard = shard ? parse_shard(*shard) : Shard{}};
    if (!path.empty() && path != "automatic") {
        options.path = path == "fused" ? SweepPath::fused : SweepPath::general;
    }
    return options;
}

Snippet read_side(const ProbeArguments& arguments, const SnippetText& text, std::string_view suffix) {
    if (text.isa == Isa::sass && (!arguments.inputs || !arguments.outputs)) {
        bad_input(
            "raw words do not say what they read and write; name the registers of {0}, as in --in{1} R0:f32 --out{1} "
            "R1:f32",
            text.name, suffix);
    }
    const LoadingLimit limit(parse_timeout(arguments.timeout));
    return Snippet(text.text, arguments.snippet_options(text));
}

}  // namespace assay::cli
