#include <algorithm>
#include <iterator>
#include <memory>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "frontend/snippet_options.hpp"
#include "report/origin.hpp"
#include "report/timing_report.hpp"
#include "support/files.hpp"

namespace assay::cli {
namespace {

struct TimeCommand {
    TimeRequest request;
    std::vector<std::string> words;
    std::string format;
    bool quiet = false;

    int run() {
        std::ranges::partition_copy(words, std::back_inserter(request.values), std::back_inserter(request.snippets),
                                    is_assignment);
        const std::vector<TimedSnippet> results = time_snippets(request);
        for (size_t index = 0; request.how.probe_maker && index < results.size(); ++index) {
            const Timing& timing = results[index].timing;
            show_listing(language_of(results[index].isa)
                             .list(Module(timing.machine_code), timing.machine_code, timing.receipt.device, {}));
        }
        write_file("-", format == "json" ? timings_as_json(results) : timings_as_table(results));
        if (!quiet) {
            tell("origin", describe(results.front().timing.receipt.device));
        }
        return 0;
    }
};

}  // namespace

Command time_command() {
    const auto arguments = std::make_shared<TimeCommand>();
    const Options own = {{"SNIPPET",
                          "SNIPPET... NAME=V",
                          "PTX or SASS, or @FILE; then what inputs start as (default 1)",
                          &arguments->words,
                          {},
                          true},
                         format_option("How to write the figures", arguments->format)};
    return {
        .name = "time",
        .summary = "Measure the latency and throughput of snippets on a GPU, in cycles",
        .examples = R"(  assay time 'fma.rn.f32 d, a, b, c' 'fma.rn.f64 d, a, b, c' 'ex2.approx.ftz.f32 d, a'
  assay time 'div.rn.f32 d, a, b' b=3 --feed d=b
  assay time 0x000e2200000008000000000000017308)",
        .options = own + time_options(arguments->request, arguments->quiet),
        .run = [arguments] { return arguments->run(); },
    };
}

}  // namespace assay::cli
