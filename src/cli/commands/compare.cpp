#include <algorithm>

#include "cli/command.hpp"
#include "frontend/snippet_options.hpp"
#include "report/compare_report.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace assay::cli {
namespace {

struct CompareArguments {
    std::string a;
    std::string b;
    std::optional<std::string> before;
    replay::CompareOptions options{.examples = 5};
    std::string plot;
    std::string format;
    std::string output = "-";
    bool force = false;
};

/// PTX's names, and NumPy's.
ValueType parse_type(const std::string& text) {
    std::string name = lower_case(text);
    for (const auto& [word, letters] :
         {std::pair<std::string_view, const char*>("float", "f"), {"bfloat", "bf"}, {"int", "s"}, {"uint", "u"}}) {
        name = name.starts_with(word) ? letters + name.substr(word.size()) : name;
    }
    const std::optional<ValueType> type = find_type(name);
    if (!type) {
        bad_input("there is no type called {}; choose one such as f32, bf16 or s32", in_quotes(text));
    }
    return *type;
}

std::vector<uint64_t> parse_shape(std::string text) {
    std::ranges::replace(text, 'x', ',');
    std::vector<uint64_t> shape;
    for (const std::string& side : comma_list(text)) {
        shape.push_back(side == "-1" ? 0 : parse_count("a side of --shape", side, 1, UINT64_MAX));
    }
    if (shape.empty() || std::ranges::count(shape, 0) > 1) {
        bad_input("--shape takes sides such as 64,128, of which one may be -1");
    }
    return shape;
}

int run_comparison(const CompareArguments& arguments) {
    const replay::ArraySet a = replay::open_arrays(arguments.a);
    const replay::ArraySet b = replay::open_arrays(arguments.b);
    const auto before = arguments.before ? std::optional(replay::open_arrays(*arguments.before, true)) : std::nullopt;
    OutputFile file(arguments.output, FileKind::report, arguments.force);
    std::optional<OutputFile> plot;
    if (!arguments.plot.empty()) {
        plot.emplace(arguments.plot, FileKind::drawing, arguments.force);
    }
    const std::vector<replay::ArrayComparison> results = replay::compare(a, b, before, arguments.options);
    if (plot) {
        plot->commit(comparisons_as_svg(results));
    }
    const bool wants_json = choose_format(arguments.format, arguments.output, {"json"}) == "json";
    file.commit(wants_json ? comparisons_as_json(results) : comparisons_as_text(results));
    return std::ranges::all_of(results, &replay::ArrayComparison::is_same) ? 0 : 1;
}

}  // namespace

Command compare_command() {
    const auto arguments = std::make_shared<CompareArguments>();
    constexpr uint64_t most_examples = 1 << 20;
    replay::CompareOptions& options = arguments->options;
    const Options arrays = {
        {"A", "A", "The reference", &arguments->a, {}, true},
        {"B", "B", "What is held to it", &arguments->b, {}, true},
        {"--only", "NAME", "Only this file, field or output; may be repeated", &options.only},
        parsed_option("--type", "TYPE", "The elements' type, such as f32 (default: the file's, else bytes)",
                      options.type, parse_type),
        parsed_option("--shape", "N,N", "The sides, the last changing fastest; one may be -1", options.shape,
                      parse_shape),
        count_option("--offset", "BYTES", "Start there, and with --shape compare only that much", options.offset, 0,
                     UINT64_MAX),
        {"--before", "PATH", "What both started from, to count the elements that one never wrote", &arguments->before},
        {"--unwritten", "VALUE", "Count the elements that still have this fill", &options.unwritten_value}};
    const Options report = {
        count_option("--examples,--max-differences", "N", "How many places to list for each array (default 5)",
                     options.examples, 0, most_examples),
        {"--plot", "FILE.svg", "Draw where they differ", &arguments->plot},
        format_option("How to write the report", arguments->format),
        {"-o,--output", "FILE", "Write the report there", &arguments->output},
        force_option(arguments->force)};
    return {
        .name = "compare",
        .summary = "Compare output folders, captures, raw files, .npy files or reports of run or oracle",
        .examples = R"(  assay compare out-a out-b
  assay compare captures/000012-softmax mine --only alloc-1.bin --type f32 --shape -1,1024 --plot where.svg
  assay compare expected.npy found.npy --ulp 2
  assay compare gpu.json model.json)",
        .options = arrays + tolerance_options(options.tolerance) + report,
        .run = [arguments] { return run_comparison(*arguments); },
    };
}

}  // namespace assay::cli
