#include "frontend/snippet_options.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <memory>
#include <string>

#include "frontend/terminal.hpp"
#include "jobs/common/shards.hpp"
#include "report/diff_document.hpp"
#include "report/shader_report.hpp"
#include "runtime/launch.hpp"
#include "support/text.hpp"

namespace assay::frontend {
namespace {

/// The wrapper is shown even if it does not compile.
Probe probe_showing_code(const std::shared_ptr<Device>& device, const Snippet& snippet, const ProbeOptions& options) {
    const Language& language = language_of(snippet);
    show_listing({language.wrapper_text(snippet, device->info(), options)});
    Probe probe(device, snippet, options);
    show_listing(language.list(probe.module(), probe.machine_code(), device->info(), options));
    for (const Compilation::DriverReport& report : device->compile(probe.module()).reports) {
        show_listing({driver_report_as_text(report, true)});
    }
    return probe;
}

Option names_option(std::string flag, std::string help, NameList& names) {
    return parsed_option(std::move(flag), "NAMES", std::move(help), names, comma_list);
}

/// Those that `time` has too.
Options common_snippet_options(SnippetRequest& request, bool& quiet) {
    const auto show_code = [&request](const std::string& is_on) {
        request.probe_maker = is_on == "0" ? nullptr : probe_showing_code;
    };
    return {
        device_option(request.device),
        parsed_option("--isa", "ISA",
                      fmt::format("The snippet's language: {} (default: inferred)", fmt::join(language_names(), ", ")),
                      request.source.isa, parse_isa),
        {"-b,--binary", "", "SNIPPET names a file of machine code: SASS, or with --isa amdgpu AMD's",
         &request.source.is_binary},
        {"--fast-math", "", "CUDA C++: as nvcc's --use_fast_math", &request.source.flags.fast_math},
        {"-I,--include", "FOLDER", "CUDA C++: look for headers there; may be repeated",
         &request.source.flags.include_paths},
        count_option("--shared", "BYTES", "Dynamic shared memory for each group (default 0, and 256 for SASS)",
                     request.shared_bytes, 0, INT32_MAX),
        names_option(
            "--in", "The inputs in order, each NAME or NAME:TYPE (default: the registers read before they are written)",
            request.inputs),
        names_option("--out", "The outputs, in order (default: those not read after their last write)",
                     request.outputs),
        count_option("--opt", "0..3", "The compiler's optimisation level (default 3)", request.opt_level, 0,
                     Module::highest_opt_level),
        timeout_option(request.timeout),
        {"--show-code", "", "Print the wrapper and the machine code to standard error", show_code},
        {"-q,--quiet", "", "Print no origin or progress", &quiet},
    };
}

}  // namespace

void show_listing(const CodeListing& listing) {
    std::fputs(listing.text.c_str(), stderr);
    if (!listing.note.empty()) {
        tell("note", listing.note);
    }
}

Option platform_option(const PlatformOption& option, PlatformSettings& settings) {
    return {"--" + option.name, option.value_name, option.help,
            [&settings, name = option.name](const std::string& value) { settings[name] = value; }};
}

Options snippet_options(SnippetRequest& request, bool& quiet) {
    Options options = common_snippet_options(request, quiet);
    options.push_back(count_option("--group-size", "N", "Row i runs on thread i of groups of N threads (default 128)",
                                   request.group_size, 1, largest_group));
    options.push_back({"--vary", "LO:HI[@WORD]", "Run each value of these bits of a SASS word", &request.vary});
    for (const Platform* platform : all_platforms()) {
        for (const PlatformOption& option : platform->options()) {
            options.push_back(platform_option(option, request.settings));
        }
    }
    return options;
}

Options input_options(InputRequest& request) {
    return {
        {"-r,--row", "ROW", "One row: a value for each input, in order; may be repeated", &request.rows},
        {"--rows", "FILE", "Rows from a text or .npy file, or - for standard input", &request.rows_file},
        {"--edges", "", "Every combination of each type's corner values, before any --random", &request.edges},
        {"--all", "", "Every combination of values, up to 2^40", &request.all},
        count_option("--random", "N", "N rows that mix uniform bits with boundary patterns", request.random, 1,
                     SweepOptions::most_inputs),
        count_option("--seed", "S", "The seed of --random (default 0)", request.seed, 0, UINT64_MAX),
        {"--range", "NAME=LO:HI", "Narrow a generated input by value, ends included; may be repeated", &request.ranges},
        {"--hex-input", "", "Read bare digits as hex bits", &request.bare_hex},
    };
}

Options tolerance_options(Tolerance& tolerance) {
    return {choice_option("--nan", "With any, all NaNs are equal", tolerance.any_nan, {"bits", "any"}, {false, true}),
            choice_option("--zero", "With any, +0 equals -0", tolerance.any_zero, {"bits", "any"}, {false, true}),
            count_option("--ulp", "N", "Numbers at most N ulp apart are equal", tolerance.ulp, 0, UINT64_MAX)};
}

Options diff_options(DiffRequest& request, bool& is_shard, bool& quiet) {
    const Options side_b = {
        {"--device-b", "DEVICE", "Side B's device (default: A's)", &request.b.device},
        count_option("--opt-b", "0..3", "Side B's optimisation level (default: A's)", request.b.opt_level, 0,
                     Module::highest_opt_level),
        parsed_option("--isa-b", "ISA", "Side B's language (default: inferred)", request.b.isa, parse_isa),
        {"--fast-math-b", "", "Side B has --fast-math", &request.b.fast_math},
        {"--binary-b", "", "The second snippet names a file of SASS words", &request.b.is_binary},
        names_option("--in-b", "Side B's inputs (default: --in, if the language is the same)", request.b.inputs),
        names_option("--out-b", "Side B's outputs (default: --out, likewise)", request.b.outputs),
        {"--host", "FILE:FUNCTION", "Side B is your function, in C, C++ or a shared library", &request.host},
        {"--host-flags", "FLAGS", "More for its compiler, as in --host-flags='-I include'", &request.host_flags},
        {"--prototype", "TEXT", "A library function's declaration in C, which a shared library needs",
         &request.prototype},
        {"--exact", "FUNCTION",
         "Side B is the correctly rounded exp2, sin, erfc, div, convert..., or '1 / (1 + exp(-x))'", &request.exact},
        choice_option("--rounding", "How --exact rounds (default nearest)", request.rounding, rounding_names,
                      {Rounding::nearest_even, Rounding::toward_zero, Rounding::down, Rounding::up}),
    };
    const auto set_shard = [&request, &is_shard](const std::string& value) {
        request.options.shard = parse_shard(value);
        is_shard = true;
    };
    const Options method = {
        count_option("--examples", "N", "How many differing inputs to list (default 5, at most 256)",
                     request.options.examples, 0, DiffOptions::most_examples),
        choice_option("--path", "Where a sweep is generated and reduced", request.options.path,
                      {"automatic", "general", "fused"}, {SweepPath::automatic, SweepPath::general, SweepPath::fused}),
        {"--shard", "K/N", "Do part K of N, and write it for merge", set_shard},
    };
    return side_b + tolerance_options(request.options.tolerance) + method + input_options(request.inputs) +
           snippet_options(request.a, quiet);
}

Options time_options(TimeRequest& request, bool& quiet) {
    const Options own = {
        {"--feed", "OUT=IN", "The input that an output becomes in the next copy; may be repeated", &request.feeds},
        count_option("--repeats", "N", "Measurements of each figure (default 11)", request.repeats, 1,
                     TimingOptions::most_repeats)};
    return own + common_snippet_options(request.how, quiet);
}

}  // namespace assay::frontend
