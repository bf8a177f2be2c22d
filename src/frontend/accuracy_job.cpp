#include "frontend/accuracy_job.hpp"

#include "frontend/snippet_options.hpp"
#include "frontend/worker_jobs.hpp"
#include "jobs/diff/reference_comparison.hpp"
#include "number/columns.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::frontend {
namespace {

constexpr std::string_view of_snippets[] = {"device", "isa", "fast-math", "include", "in", "out", "opt", "group-size"};
constexpr std::string_view of_functions[] = {"host-flags", "prototype"};
constexpr std::string_view of_both[] = {"exact", "rounding", "ulp",    "nan",  "zero",  "row",       "rows",
                                        "edges", "all",      "random", "seed", "range", "hex-input", "timeout"};

bool is_host_function(std::string_view candidate) {
    const std::string_view path = candidate.substr(0, candidate.find(':'));
    const auto is_its_ending = [&](std::string_view ending) { return path.ends_with(ending); };
    constexpr std::string_view endings[] = {".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".so"};
    return path != candidate && candidate.find(';') == std::string_view::npos &&
           std::ranges::any_of(endings, is_its_ending);
}

std::string usual_name(const std::string& candidate) {
    if (is_host_function(candidate)) {
        return candidate.substr(candidate.find(':') + 1);
    }
    const auto function = device_function_in(candidate);
    return function ? function->second : fmt::format("{}", fmt::join(words(candidate), " "));
}

std::vector<std::string> names_for(const AccuracyRequest& request) {
    if (!request.names.empty() && request.names.size() != request.candidates.size()) {
        bad_input("there are {} for {}; give --name once for each, in order", counted(request.names.size(), "name"),
                  counted(request.candidates.size(), "candidate"));
    }
    std::vector<std::string> usual(request.candidates.size());
    std::ranges::transform(request.candidates, usual.begin(), usual_name);
    std::vector<std::string> names = usual;
    for (size_t index = 0; index < names.size(); ++index) {
        names[index] = std::ranges::count(usual, usual[index]) == 1 ? usual[index] : request.candidates[index];
    }
    return request.names.empty() ? names : request.names;
}

Keywords without(Keywords keywords, std::span<const std::string_view> names) {
    std::erase_if(keywords, [&](const auto& keyword) { return std::ranges::count(names, keyword.first) != 0; });
    return keywords;
}

DiffRequest request_for(const std::string& code, const AccuracyRequest& all) {
    DiffRequest request{.a = {.source = {code}}, .inputs = {.assignments = all.assignments}};
    bool unused = false;
    set_options(diff_options(request, unused, unused), without(all.keywords, of_functions));
    if (!request.exact) {
        bad_input("name the true function, as in --exact tanh or --exact '1 / (1 + exp(-x))'");
    }
    if (request.inputs.rows_file == "-" || request.a.source.is_standard_input()) {
        bad_input("each candidate reads its own input, so none can be standard input; put that in a file");
    }
    // --isa cuda is for those that may be it.
    request.a.source.likely_isa =
        request.a.source.isa == Isa::cuda ? std::exchange(request.a.source.isa, {}) : std::nullopt;
    return request;
}

/// Where there is no snippet, the function says how many inputs there are.
std::vector<Column> plain_operands(const AccuracyRequest& request) {
    const std::optional<ValueType> type = find_type(request.type.value_or("f32"));
    if (!type) {
        bad_input("--type takes a type such as f32 or f64, not {}", in_quotes(request.type.value_or("")));
    }
    std::vector<Column> operands = {{"x", *type}, {"y", *type}, {"z", *type}};
    const ExactFunction function(request_for("", request).exact.value_or(""), operands, Rounding::nearest_even);
    operands.resize(function.inputs_used());
    operands.push_back({"d", *type});
    return operands;
}

/// Ranges and values go by the names of the first snippet's inputs.
void rename_inputs(DiffRequest& request, const std::vector<Column>& from, const std::vector<Column>& to) {
    for (std::vector<std::string>* const entries : {&request.inputs.ranges, &request.inputs.assignments}) {
        for (std::string& entry : *entries) {
            const size_t equals = entry.find('=');
            if (const std::optional<size_t> input = find_column(from, entry.substr(0, equals))) {
                entry.replace(0, equals, to[*input].name);
            }
        }
    }
}

/// The last operand is the output.
DiffDocument measure_function(const std::string& candidate, std::span<const Column> operands,
                              const AccuracyRequest& request) {
    std::string declarations;
    std::vector<std::string> entries;
    for (const Column& operand : operands) {
        declarations += fmt::format(".reg .b{} {};", info(operand.type).bits, operand.name);
        entries.push_back(fmt::format("{}:{}", operand.name, info(operand.type).name));
    }
    Keywords keywords = without(request.keywords, of_snippets);
    keywords.emplace_back("host", candidate);
    keywords.emplace_back("in", fmt::format("{}", fmt::join(entries.begin(), entries.end() - 1, ",")));
    keywords.emplace_back("out", entries.back());
    return diff_with_host_for_program(declarations + " ret;", request.assignments, keywords, HostSide::a);
}

}  // namespace

Options accuracy_options(AccuracyRequest& request) {
    Options options = {
        {"--name", "NAME", "What to call a candidate; give it once for each, in order", &request.names},
        {"--type", "TYPE", "Of the operands, where all candidates are C functions (default f32)", &request.type}};
    DiffRequest unused_request;
    bool unused = false;
    for (Option option : diff_options(unused_request, unused, unused)) {
        const std::string name = flag_among(option.names).substr(2);
        if (std::ranges::count(of_snippets, name) + std::ranges::count(of_functions, name) +
                std::ranges::count(of_both, name) ==
            0) {
            continue;
        }
        option.help =
            name == "exact" ? "The true function: tanh, erfc, div..., or such as '1 / (1 + exp(-x))'" : option.help;
        if (std::holds_alternative<std::vector<std::string>*>(option.target)) {
            option.target = &request.lists[name];
        } else {
            option.target = [&request, name](const std::string& value) { request.keywords.emplace_back(name, value); };
        }
        options.push_back(std::move(option));
    }
    return options;
}

std::vector<MeasuredCandidate> measure_accuracy(AccuracyRequest request, const Progress& progress) {
    for (const auto& [name, values] : request.lists) {
        for (const std::string& value : values) {
            request.keywords.emplace_back(name, value);
        }
    }
    if (request.candidates.empty()) {
        bad_input("there is no candidate; give snippets, FILE.cu:FUNCTION or FILE.c:FUNCTION");
    }
    const std::vector<std::string> names = names_for(request);

    // All are read first, so that a slip in the last does not show only after the sweep of the first.
    std::map<size_t, std::pair<DiffRequest, Snippet>> snippets;
    for (size_t index = 0; index < names.size(); ++index) {
        if (!is_host_function(request.candidates[index])) {
            DiffRequest own = request_for(request.candidates[index], request);
            const Snippet snippet = own.a.parse(own.a.read_text(fmt::format("candidate {}", index + 1)));
            AccuracyMeter::check_operands({own.exact.value_or(""), snippet.inputs(), Rounding::nearest_even}, snippet);
            snippets.try_emplace(index, std::move(own), snippet);
        }
    }
    std::vector<Column> operands =
        snippets.empty() ? plain_operands(request) : snippets.begin()->second.second.inputs();
    const auto is_cuda = [](const auto& entry) { return entry.second.second.isa() == Isa::cuda; };
    const bool has_cuda = std::ranges::any_of(snippets, is_cuda);
    for (auto& [index, entry] : snippets) {
        auto& [own, snippet] = entry;
        const Snippet& first = snippets.begin()->second.second;
        if (!std::ranges::equal(snippet.inputs(), first.inputs(), {}, &Column::type, &Column::type)) {
            bad_input("{} and {} take inputs of different types, so no table can hold both",
                      names[snippets.begin()->first], names[index]);
        }
        own.a.source.flags = has_cuda && snippet.isa() != Isa::cuda ? CompilerFlags() : own.a.source.flags;
        rename_inputs(own, first.inputs(), snippet.inputs());
    }
    if (!snippets.empty()) {
        operands.push_back({"assay_result", snippets.begin()->second.second.outputs().front().type});
    }

    std::vector<MeasuredCandidate> measured;
    for (size_t index = 0; index < names.size(); ++index) {
        const Progress of_all = [&](uint64_t done, uint64_t total) {
            progress ? progress(index * total + done, names.size() * total) : void();
        };
        const auto found = snippets.find(index);
        if (found == snippets.end()) {
            measured.push_back({names[index], measure_function(request.candidates[index], operands, request)});
        } else {
            const auto& [own, snippet] = found->second;
            measured.push_back(
                {names[index], ReferenceComparison(own, snippet).with_exact(own.a.make_probe(snippet), of_all)});
        }
    }
    return measured;
}

}  // namespace assay::frontend
