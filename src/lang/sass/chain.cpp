#include "lang/sass/chain.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lang/sass/snippet.hpp"
#include "lang/sass/timing_loop.hpp"
#include "lang/sass/word_text.hpp"

namespace assay::sass {
namespace {

class SassChain final : public Chain {
public:
    SassChain(std::shared_ptr<Device> device, const Snippet& snippet, TimingOptions options)
        : device_(std::move(device)), options_(std::move(options)) {
        constexpr unsigned most_cached_words = 1024;
        const std::vector<Word>& words = parsed(snippet).words;
        copies = std::clamp<unsigned>(most_cached_words / 2 / words.size(), 1, copies);
        const auto name_of = [](unsigned number) { return fmt::format("R{}", number); };
        SnippetOptions registers{{{name_of(trips_register)}},
                                 {{name_of(clock_before_register), name_of(clock_after_register)}},
                                 "the timed loop",
                                 Isa::sass};
        for (const Column& input : snippet.inputs()) {
            if (options_.values.contains(input.name)) {
                registers.inputs->push_back(fmt::format("{}:{}", input.name, info(input.type).name));
            }
        }
        for (const unsigned count : {copies, 2 * copies}) {
            loops_.emplace_back(format_words(timing_loop(words, count)), registers);
        }
        const Probe probe(device_, loops_.front(), options_.probe);
        description = {.instructions = static_cast<double>(words.size()),
                       .chain = "as written",
                       .machine_code = probe.machine_code(),
                       .receipt = probe.receipt()};
    }

    [[nodiscard]] std::vector<std::array<uint32_t, 2>> clocks(bool is_doubled, uint32_t threads,
                                                              uint32_t trips) const override {
        ProbeOptions options = options_.probe;
        options.group_size = threads;
        const Probe probe(device_, loops_[is_doubled ? 1 : 0], options);
        Rows inputs = probe.make_inputs(threads);
        for (size_t thread = 0; thread < threads; ++thread) {
            for (size_t column = 0; column < inputs.columns().size(); ++column) {
                inputs.set(thread, column, column == 0 ? trips : options_.values.at(inputs.columns()[column].name));
            }
        }
        const Rows outputs = probe.run(inputs);
        std::vector<std::array<uint32_t, 2>> result(threads);
        for (size_t thread = 0; thread < threads; ++thread) {
            result[thread] = {outputs.as<uint32_t>(0)[thread], outputs.as<uint32_t>(1)[thread]};
        }
        return result;
    }

private:
    std::shared_ptr<Device> device_;
    TimingOptions options_;
    std::vector<Snippet> loops_;
};

}  // namespace

std::unique_ptr<Chain> make_chain(const std::shared_ptr<Device>& device, const Snippet& snippet,
                                  const TimingOptions& options) {
    return std::make_unique<SassChain>(device, snippet, options);
}

}  // namespace assay::sass
