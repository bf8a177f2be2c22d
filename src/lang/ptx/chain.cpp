#include "lang/ptx/chain.hpp"

#include <algorithm>

#include "lang/ptx/timing_kernel.hpp"
#include "lang/sass/cubin.hpp"
#include "lang/sass/encoding.hpp"
#include "lang/snippet_kernel.hpp"
#include "number/columns.hpp"
#include "runtime/launch.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::ptx {
namespace {

/// A full multiprocessor needs several in each warp: an operand's reuse does not outlast a change of warp.
constexpr unsigned most_chains = 4;

/// Without the NOPs, which pad.
double instructions_in(const SnippetKernel& kernel) {
    if (!is_elf(kernel.machine_code())) {
        unsupported("the device does not show its machine code, so the chain cannot be checked; use -d cuda");
    }
    const sass::Cubin cubin(kernel.machine_code());
    double count = 0;
    for (std::string_view code = cubin.kernels().at(0).code->bytes; code.size() >= sass::Word::bytes;
         code.remove_prefix(sass::Word::bytes)) {
        count += load<sass::Word>(code.data()).get(sass::field::operation) == sass::nop().get(sass::field::operation)
                     ? 0
                     : 1;
    }
    return count;
}

bool is_fed(const std::vector<Feed>& feeds, size_t input) {
    return std::ranges::count(feeds, input, &Feed::input) != 0;
}

/// The first input that is not fed yet and that `suits`.
template <typename Suits>
std::optional<size_t> free_input(const Snippet& snippet, const std::vector<Feed>& feeds, const Suits& suits) {
    for (size_t index = 0; index < snippet.inputs().size(); ++index) {
        if (!is_fed(feeds, index) && suits(snippet.inputs()[index])) {
            return index;
        }
    }
    return std::nullopt;
}

std::vector<Feed> plain_feeds(const Snippet& snippet, const std::map<std::string, std::string>& chosen) {
    std::vector<Feed> feeds;
    for (size_t index = 0; index < snippet.outputs().size(); ++index) {
        const Column& output = snippet.outputs()[index];
        const bool is_chosen = chosen.contains(output.name);
        const auto is_as_wide = [&](const Column& input) { return info(input.type).bits == info(output.type).bits; };
        const std::string& name = is_chosen ? chosen.at(output.name) : output.name;
        std::optional<size_t> input =
            free_input(snippet, feeds, [&](const Column& column) { return column.name == name && is_as_wide(column); });
        if (!input && !is_chosen) {
            input = free_input(snippet, feeds, [&](const Column& column) { return column.type == output.type; });
            input = input ? input : free_input(snippet, feeds, is_as_wide);
        }
        if (!input) {
            bad_input(
                "the output {} is {}, and there is no such input{} for it to feed, so the copies make no chain; add "
                "instructions that bring it back, or leave it out with --out",
                in_quotes(output.name), info(output.type).name, is_chosen ? " named " + in_quotes(name) : "");
        }
        feeds.push_back({*input, index});
    }
    if (feeds.empty()) {
        bad_input("the snippet has no output, so its copies make no chain; name one with --out");
    }
    return feeds;
}

/// Hands each result on through the other inputs of its type, so that nothing is the same from copy to copy.
std::vector<Feed> crossed_feeds(const Snippet& snippet, std::vector<Feed> feeds) {
    for (size_t index = 0; index < feeds.size(); ++index) {
        const size_t from = feeds[index].input;
        if (const auto next = free_input(
                snippet, feeds, [&](const Column& input) { return input.type == snippet.inputs()[from].type; })) {
            feeds.push_back({*next, from, false});
        }
    }
    return feeds;
}

class PtxChain final : public Chain {
public:
    PtxChain(std::shared_ptr<Device> device, Snippet snippet, const TimingOptions& options)
        : device_(std::move(device)), snippet_(std::move(snippet)), options_(options.probe) {
        for (const Column& input : snippet_.inputs()) {
            values_.push_back(options.values.contains(input.name) ? options.values.at(input.name)
                                                                  : parse_value("1", input.type));
        }
        std::vector<Feed> feeds = plain_feeds(snippet_, options.feeds);
        const double alone = instructions_alone();
        constexpr double most_cached_instructions = 1024;
        copies = std::clamp(
            static_cast<unsigned>(most_cached_instructions / 2 / std::max(alone, 1.0)) / most_chains * most_chains,
            most_chains, copies);

        // A copy on its own may have a few moves that a chain does not need.
        constexpr double least_share = 0.8;
        const double needed = std::max(alone * least_share, 0.95);
        const double plain = build_one_chain(feeds);
        if (plain < needed) {
            feeds = crossed_feeds(snippet_, feeds);
        }
        if (plain < needed && build_one_chain(feeds) < needed) {
            bad_input(
                "the compiler {} the chain: a copy has {:.2g} instructions in it, and {:.2g} on its own, so a time "
                "would be wrong; write the instruction as SASS words",
                plain < 0.05 ? "removed" : "shortened", std::max(plain, 0.0), alone);
        }

        // The compiler may pack two chains of halves into one instruction; then one chain serves.
        constexpr size_t most_registers = 32;
        several_chains_ = feeds.size() * most_chains <= most_registers ? loops_of(feeds, most_chains) : one_chain_;
        if (instructions_a_copy(several_chains_) < needed) {
            several_chains_ = one_chain_;
        }
    }

    [[nodiscard]] std::vector<std::array<uint32_t, 2>> clocks(bool is_doubled, uint32_t threads,
                                                              uint32_t trips) const override {
        std::vector<uint64_t> values = values_;
        values.insert(values.end(), {trips, 0});
        std::vector<std::array<uint32_t, 2>> results(threads * timing_words(snippet_));
        const SnippetKernel& kernel = (threads > warp_size ? several_chains_ : one_chain_)[is_doubled ? 1 : 0];
        Launch launch = kernel.launch(1, threads);
        launch.add_buffer({std::as_writable_bytes(std::span(values)), Buffer::Use::input});
        launch.add_buffer({std::as_writable_bytes(std::span(results))});
        kernel.run(launch);
        for (size_t thread = 0; thread < threads; ++thread) {
            results[thread] = results[thread * timing_words(snippet_)];
        }
        results.resize(threads);
        return results;
    }

private:
    using Loops = std::vector<SnippetKernel>;  // The short one and the doubled one.

    [[nodiscard]] SnippetKernel compiled(WrappedModule module) const {
        SnippetKernel kernel(device_, std::move(module), options_);
        kernel.compile();
        return kernel;
    }

    [[nodiscard]] double instructions_alone() const {
        constexpr unsigned few = 4;
        const auto count = [&](unsigned number) {
            return instructions_in(compiled(wrap_apart(snippet_, number, device_->info())));
        };
        double moves = 0;
        for (const std::vector<Column>* columns : {&snippet_.inputs(), &snippet_.outputs()}) {
            for (const Column& column : *columns) {
                if (info(column.type).bits == 8) {
                    bad_input("{} has 8 bits, which no register has; use 16", in_quotes(column.name));
                }
                const bool is_packed_to_store = columns == &snippet_.outputs() && info(column.type).bits == 16;
                moves += column.type == ValueType::pred || is_packed_to_store ? 2 : 1;
            }
        }
        const double fewer = count(few);
        return std::max((count(2 * few) - fewer) / few - moves, 0.0);
    }

    [[nodiscard]] Loops loops_of(const std::vector<Feed>& feeds, unsigned chains) const {
        const auto loop_of = [&](unsigned count) {
            return compiled(wrap_for_timing(snippet_, feeds, count, chains, device_->info()));
        };
        return {loop_of(copies), loop_of(2 * copies)};
    }

    [[nodiscard]] double instructions_a_copy(const Loops& loops) const {
        return (instructions_in(loops[1]) - instructions_in(loops[0])) / copies;
    }

    /// Returns the instructions of a copy.
    double build_one_chain(const std::vector<Feed>& feeds) {
        one_chain_ = loops_of(feeds, 1);
        std::vector<std::string> links(feeds.size());
        std::ranges::transform(feeds, links.begin(), [&](const Feed& feed) {
            return (feed.is_from_output ? snippet_.outputs() : snippet_.inputs())[feed.source].name + "->" +
                   snippet_.inputs()[feed.input].name;
        });
        description = {.instructions = instructions_a_copy(one_chain_),
                       .chain = fmt::format("{}", fmt::join(links, " ")),
                       .machine_code = one_chain_[0].machine_code(),
                       .receipt = {.device = device_->info(),
                                   .opt_level = options_.opt_level,
                                   .module_sha256 = one_chain_[0].module().sha256(),
                                   .shared_bytes = options_.shared_bytes}};
        return description.instructions;
    }

    std::shared_ptr<Device> device_;
    Snippet snippet_;
    ProbeOptions options_;
    std::vector<uint64_t> values_;
    Loops one_chain_;
    Loops several_chains_;
};

}  // namespace

std::unique_ptr<Chain> make_chain(const std::shared_ptr<Device>& device, const Snippet& snippet,
                                  const TimingOptions& options) {
    return std::make_unique<PtxChain>(device, snippet, options);
}

}  // namespace assay::ptx
