#include "jobs/run/run_request.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "jobs/run/register_run.hpp"
#include "support/fail.hpp"
#include "support/loading_limit.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

/// Eight registers each: from 0, from 8 and from -8, as integers and then in eighths.
std::vector<std::string> example_rows() {
    std::vector<std::string> rows;
    for (const bool in_eighths : {false, true}) {
        for (const int first : {0, 8, -8}) {
            std::string& row = rows.emplace_back();
            for (int value = first; value < first + 8; ++value) {
                row += in_eighths ? fmt::format("{:.3f} ", value / 8.0) : fmt::format("{} ", value);
            }
        }
    }
    return rows;
}

std::vector<std::string> values_in(std::string row) {
    std::ranges::replace_if(
        row, [](char letter) { return letter == ',' || letter == ';'; }, ' ');
    const std::vector<std::string_view> values = words(row);
    return {values.begin(), values.end()};
}

std::vector<std::string> infer_register_inputs(const RawWords& raw, InputRequest& inputs) {
    if (inputs.is_sweep() || !inputs.rows_file.empty()) {
        bad_input("raw words do not say what they read; name the inputs, as in --in {}:f32,{}", raw.register_name(0),
                  raw.register_name(1));
    }
    inputs.rows = inputs.is_empty() ? example_rows() : inputs.rows;
    size_t longest = 0;
    for (const std::string& row : inputs.rows) {
        longest = std::max(longest, values_in(row).size());
    }
    for (std::string& row : inputs.rows) {
        std::vector<std::string> values = values_in(row);
        values.resize(longest, "0");
        row = fmt::format("{}", fmt::join(values, " "));
    }
    std::vector<std::string> names;
    for (size_t number = 0; number < longest; ++number) {
        names.push_back(raw.register_name(number));
    }
    for (const std::string& assignment : inputs.assignments) {
        names.push_back(assignment.substr(0, assignment.find('=')));
    }
    return names;
}

}  // namespace

Snippet RunRequest::read_snippet() {
    if (snippet.source.is_standard_input() && inputs.rows_file == "-") {
        bad_input("the snippet and the rows cannot both come from standard input; put one in a file");
    }
    const SnippetText text = snippet.read_text("snippet");
    const RawWords* raw = language_of(text.isa).raw_words();
    if (raw == nullptr && (registers || snippet.vary)) {
        bad_input("--registers and --vary are for raw words, and {} is {}", text.name,
                  language_of(text.isa).traits.title);
    }
    if (registers && *registers > raw->most_registers) {
        bad_input("--registers is {}; choose 1 to {}", *registers, raw->most_registers);
    }
    if (raw != nullptr && !snippet.inputs) {
        snippet.inputs = infer_register_inputs(*raw, inputs);
    }
    SnippetOptions options = snippet.snippet_options(text);
    options.registers = registers.value_or(options.registers);
    const LoadingLimit limit(snippet.timeout);
    return Snippet(text.text, options);
}

std::unique_ptr<RowSource> RunRequest::rows_for(const Snippet& parsed, unsigned most_rows_log2,
                                                std::string_view advice) const {
    std::unique_ptr<RowSource> source = inputs.source(parsed.inputs());
    if (inputs.is_generated() && source->size() > uint64_t{1} << most_rows_log2) {
        bad_input("{} are over the limit of 2^{} that run generates{}", counted(source->size(), "row"), most_rows_log2,
                  advice);
    }
    return source;
}

bool RunRequest::shows_registers(const Snippet& parsed, const RowSource& source) const {
    const bool are_few = source.size() != 0 && source.size() <= RegisterRun::most_rows;
    return language_of(parsed).raw_words() != nullptr && (are_few || !snippet.outputs || snippet.vary);
}

void RunRequest::fit_group_to(size_t rows) {
    if (!snippet.group_size && rows < ProbeOptions().group_size) {
        snippet.group_size = std::max<size_t>(rows, 1);
    }
}

}  // namespace assay
