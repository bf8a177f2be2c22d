#include "cli/diff_arguments.hpp"

namespace assay::cli {
namespace {

int run(DiffArguments& arguments) {
    arguments.refuse_stray_options();
    return arguments.host || arguments.exact ? diff_against_host(arguments) : diff_snippets(arguments);
}

}  // namespace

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
            },
        .run = [arguments] { return run(*arguments); },
    };
    command.add(arguments->options());
    command.add(arguments->output.options());
    return command;
}

}  // namespace assay::cli
