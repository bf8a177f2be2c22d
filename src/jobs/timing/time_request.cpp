#include "jobs/timing/time_request.hpp"

#include <map>
#include <memory>
#include <set>
#include <utility>

#include "number/columns.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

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

std::vector<std::pair<Snippet, TimingOptions>> read_chains(const TimeRequest& request) {
    std::set<std::string> unused(request.values.begin(), request.values.end());
    unused.insert(request.feeds.begin(), request.feeds.end());
    std::vector<std::pair<Snippet, TimingOptions>> chains;
    SnippetRequest each = request.how;
    for (const std::string& code : request.snippets) {
        each.source.code = code;
        const SnippetText text = each.read_text(fmt::format("snippet {}", chains.size() + 1));
        const Snippet snippet(text.text, request.how.snippet_options(text));
        TimingOptions options{.feeds = settings_for(snippet.outputs(), request.feeds, unused),
                              .repeats = request.repeats,
                              .probe = request.how.probe_options(language_of(snippet))};
        for (const auto& [name, value] : settings_for(snippet.inputs(), request.values, unused)) {
            options.values[name] = parse_value(value, snippet.inputs()[input_named(snippet.inputs(), name)].type);
        }
        chains.emplace_back(snippet, std::move(options));
    }
    if (!unused.empty()) {
        bad_input("{} names no snippet's operand", in_quotes(*unused.begin()));
    }
    if (chains.empty()) {
        bad_input("there is no snippet to time; give one");
    }
    return chains;
}

}  // namespace

std::vector<TimedSnippet> time_snippets(const TimeRequest& request, const DeviceOpener& open) {
    const std::vector<std::pair<Snippet, TimingOptions>> chains = read_chains(request);
    const std::shared_ptr<Device> device = open(language_of(chains.front().first).platform, request.how.device);
    std::vector<TimedSnippet> results;
    for (const auto& chain : chains) {
        const std::string& code = request.snippets[results.size()];
        const std::string& text = device_function_in(code) ? code : chain.first.text();
        results.push_back(
            {text,
             at_place([&] { return in_quotes(text); }, [&] { return time_snippet(device, chain.first, chain.second); }),
             chain.first.isa()});
    }
    return results;
}

}  // namespace assay
