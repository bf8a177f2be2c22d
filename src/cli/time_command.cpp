#include <algorithm>
#include <set>

#include "cli/probe_arguments.hpp"
#include "cli/terminal.hpp"
#include "io/settings.hpp"
#include "number/columns.hpp"
#include "report/origin.hpp"
#include "report/timing_report.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace assay::cli {
namespace {

struct TimeArguments {
    std::vector<std::string> words;
    ProbeArguments probe;
    std::vector<std::string> feeds;
    std::string repeats = "11";
    std::string format;
};

/// Of the settings NAME=VALUE, those that name one of the columns. They are taken out of `unused`.
std::map<std::string, std::string> settings_for(const std::vector<Column>& columns,
                                                const std::vector<std::string>& settings,
                                                std::set<std::string>& unused) {
    std::map<std::string, std::string> found;
    for (const std::string& setting : settings) {
        if (const size_t equals = setting.find('=');
            equals != std::string::npos && find_column(columns, setting.substr(0, equals))) {
            found[setting.substr(0, equals)] = setting.substr(equals + 1);
            unused.erase(setting);
        }
    }
    return found;
}

std::vector<std::pair<Snippet, TimingOptions>> read_jobs(const TimeArguments& arguments) {
    std::vector<std::string> values;
    std::ranges::copy_if(arguments.words, std::back_inserter(values), is_assignment);
    std::set<std::string> unused(values.begin(), values.end());
    unused.insert(arguments.feeds.begin(), arguments.feeds.end());
    std::vector<std::pair<Snippet, TimingOptions>> jobs;
    ProbeArguments own = arguments.probe;
    for (const std::string& word : arguments.words) {
        if (is_assignment(word)) {
            continue;
        }
        own.snippet = word;
        const SnippetText text = own.read_text(fmt::format("snippet {}", jobs.size() + 1));
        const Snippet snippet(text.text, own.snippet_options(text));
        TimingOptions options{.feeds = settings_for(snippet.outputs(), arguments.feeds, unused),
                              .repeats = static_cast<unsigned>(
                                  parse_count("--repeats", arguments.repeats, 1, TimingOptions::most_repeats)),
                              .probe = own.probe_options(snippet.isa())};
        for (const auto& [name, value] : settings_for(snippet.inputs(), values, unused)) {
            options.values[name] = parse_value(value, snippet.inputs()[input_named(snippet.inputs(), name)].type);
        }
        jobs.emplace_back(snippet, std::move(options));
    }
    if (!unused.empty()) {
        bad_input("{} names no snippet's operand", in_quotes(*unused.begin()));
    }
    return jobs;
}

int run(const TimeArguments& arguments) {
    const std::vector<std::pair<Snippet, TimingOptions>> jobs = read_jobs(arguments);
    const std::shared_ptr<Device> device = open_device(arguments.probe.device);
    std::vector<TimedSnippet> results;
    for (const auto& job : jobs) {
        const std::string& text = job.first.text();
        results.push_back({text, at_place([&] { return in_quotes(text); },
                                          [&] { return time_snippet(device, job.first, job.second); })});
        if (arguments.probe.show_code) {
            show_machine_code(results.back().timing.machine_code);
        }
    }
    write_file("-", arguments.format == "json" ? timings_as_json(results) : timings_as_table(results));
    if (!arguments.probe.quiet) {
        tell("origin", describe(device->info()));
    }
    return 0;
}

}  // namespace

Command time_command() {
    const auto arguments = std::make_shared<TimeArguments>();
    Command command{
        .name = "time",
        .summary = "Measure the latency and throughput of snippets on a GPU, in cycles",
        .examples = R"(  assay time 'fma.rn.f32 d, a, b, c' 'fma.rn.f64 d, a, b, c' 'ex2.approx.ftz.f32 d, a'
  assay time 'div.rn.f32 d, a, b' b=3 --feed d=b
  assay time 0x000e2200000008000000000000017308)",
        .options =
            {{"SNIPPET",
              "SNIPPET... NAME=V",
              "PTX or SASS words, or @FILE; then what inputs start as (default 1)",
              &arguments->words,
              {},
              true},
             {"--feed", "OUT=IN", "The input that an output becomes in the next copy; may be repeated",
              &arguments->feeds},
             {"--repeats", "N", "Measurements of each figure (default 11)", &arguments->repeats},
             {"--format", "", "How to write the figures (default table)", &arguments->format, {"table", "json"}}},
        .run = [arguments] { return run(*arguments); },
    };
    const std::set<std::string> shared = {"-d,--device", "--isa", "-b,--binary", "--shared",    "--in",
                                          "--out",       "--opt", "--timeout",   "--show-code", "-q,--quiet"};
    std::ranges::copy_if(arguments->probe.options(), std::back_inserter(command.options),
                         [&](const Option& option) { return shared.contains(option.names); });
    return command;
}

}  // namespace assay::cli
