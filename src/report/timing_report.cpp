#include "report/timing_report.hpp"

#include <fmt/format.h>

#include "jobs/common/json.hpp"
#include "report/table.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

double threads_per_cycle(const Timing& timing) {
    return 32 / timing.interval.median;
}

std::string text_of(const Spread& spread) {
    return fmt::format("{:.2f} ({:.2f} to {:.2f})", spread.median, spread.least, spread.most);
}

Json json_of(const Spread& spread) {
    return {{"median", spread.median}, {"least", spread.least}, {"most", spread.most}};
}

}  // namespace

std::string timings_as_table(const std::vector<TimedSnippet>& snippets) {
    constexpr size_t longest = 44;
    TextTable table(3);
    table.add_row(
        {"snippet", "latency in cycles", "cycles a warp, SM full", "threads a cycle", "instructions", "chain"});
    for (const auto& [text, timing, isa] : snippets) {
        const std::string line = printable(fmt::format("{}", fmt::join(words(text), " ")));
        table.add_row({line.size() > longest ? line.substr(0, longest) + "..." : line, text_of(timing.latency),
                       text_of(timing.interval), fmt::format("{:.1f}", threads_per_cycle(timing)),
                       fmt::format("{:.3g}", timing.instructions), timing.chain});
    }
    return table.take();
}

std::string timings_as_json(const std::vector<TimedSnippet>& snippets) {
    Json json = {{"schema_version", json_schema_version}};
    for (const auto& [text, timing, isa] : snippets) {
        json["timings"].push_back({{"snippet", text},
                                   {"latency_cycles", json_of(timing.latency)},
                                   {"cycles_per_warp", json_of(timing.interval)},
                                   {"threads_per_cycle", threads_per_cycle(timing)},
                                   {"warps", timing.warps},
                                   {"instructions", timing.instructions},
                                   {"chain", timing.chain},
                                   {"receipt", json_of(timing.receipt)}});
    }
    return json_text(json) + '\n';
}

}  // namespace assay
