#include "cli/diff_arguments.hpp"
#include "io/settings.hpp"
#include "probe/shards.hpp"
#include "support/fail.hpp"

namespace assay::cli {
namespace {

int run(DiffArguments& arguments) {
    if (!arguments.exact && !(arguments.rounding + arguments.output.plot).empty()) {
        bad_input("--rounding and --plot go with --exact FUNCTION");
    }
    if (!arguments.host && !(arguments.host_flags + arguments.prototype).empty()) {
        bad_input("--host-flags and --prototype go with --host FILE:FUNCTION");
    }
    return arguments.host || arguments.exact ? diff_against_host(arguments) : diff_snippets(arguments);
}

}  // namespace

std::optional<std::string> DiffArguments::take_second_snippet() {
    std::vector<std::string>& rest = inputs.assignments;
    if (rest.empty() || is_assignment(rest.front())) {
        return std::nullopt;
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
    return Snippet(text.text, arguments.snippet_options(text));
}

Command diff_command() {
    const auto arguments = std::make_shared<DiffArguments>();
    Command command{
        .name = "diff",
        .summary = "Show where a snippet differs from another, from your function or from the truth",
        .examples = R"(  assay diff 'rcp.approx.ftz.f32 d, a' 'rcp.rn.f32 d, a' --all
  assay diff 'div.full.f32 d, a, b' 'div.rn.f32 d, a, b' --all --range a=1:2 b=3 --ulp 1
  assay diff 'fma.rn.f64 d, a, b, c' -d cuda --device-b model --random 1e6 --seed 7
  assay diff 'ex2.approx.f32 d, a' --host mine.c:my_exp2 --all --emit c
  assay diff 'tanh.approx.f32 d, a' --exact tanh --all --plot tanh.svg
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
                {"--host", "FILE:FUNCTION", "Side B is your function, in C, C++ or a shared library", &arguments->host},
                {"--host-flags", "FLAGS", "More for its compiler, as in --host-flags='-I include'",
                 &arguments->host_flags},
                {"--prototype", "TEXT", "A library function's declaration in C (default: the operands' own types)",
                 &arguments->prototype},
                {"--exact", "FUNCTION", "Side B is the correctly rounded exp2, log2, sin, rcp, div, convert...",
                 &arguments->exact},
                {"--rounding", "", "How --exact rounds (default nearest)", &arguments->rounding, rounding_names},
                {"--nan", "", "With any, all NaNs are equal", &arguments->nan, {"bits", "any"}},
                {"--zero", "", "With any, +0 equals -0", &arguments->zero, {"bits", "any"}},
                {"--ulp", "N", "Numbers at most N ulp apart are equal", &arguments->ulp},
                {"--examples", "N", "How many differing inputs to list (default 5, at most 256)", &arguments->examples},
                {"--path",
                 "",
                 "Where a sweep is generated and reduced",
                 &arguments->path,
                 {"automatic", "general", "fused"}},
                {"--shard", "K/N", "Do part K of N, and write it for merge", &arguments->shard},
            },
        .run = [arguments] { return run(*arguments); },
    };
    command.add(arguments->inputs.options());
    command.add(arguments->a.options());
    command.add(arguments->output.options());
    return command;
}

}  // namespace assay::cli
