#include "jobs/timing/timing.hpp"

#include <algorithm>

#include "lang/language.hpp"
#include "runtime/launch.hpp"
#include "support/fail.hpp"
#include "support/sha256.hpp"

namespace assay {
namespace {

constexpr uint32_t warp_size = Chain::warp_size;
constexpr uint32_t trips = 32;

/// From the first thread's start to the last one's end. The clock wraps.
double cycles_of(const Chain& chain, bool is_doubled, uint32_t threads, uint32_t trip_count) {
    const std::vector<std::array<uint32_t, 2>> clocks = chain.clocks(is_doubled, threads, trip_count);
    int64_t start = 0;
    int64_t end = 0;
    for (const auto& [before, after] : clocks) {
        const int64_t offset = static_cast<int32_t>(before - clocks.front()[0]);
        start = std::min(start, offset);
        end = std::max(end, offset + (after - before));
    }
    return static_cast<double>(end - start);
}

/// Doubling the trips takes out the start and the clock, and doubling the copies then takes out the loop.
Spread measure(const Chain& chain, uint32_t threads, unsigned repeats) {
    const auto steady = [&](bool is_doubled) {
        cycles_of(chain, is_doubled, threads, 1);  // Fills the caches of instructions.
        const double brief = cycles_of(chain, is_doubled, threads, trips);
        return cycles_of(chain, is_doubled, threads, 2 * trips) - brief;
    };
    std::vector<double> samples(repeats);
    std::ranges::generate(
        samples, [&] { return (steady(true) - steady(false)) * warp_size / (threads * trips * chain.copies); });
    std::ranges::sort(samples);
    return {samples[repeats / 2], samples.front(), samples.back()};
}

/// As many as the kernel's registers allow.
uint32_t most_threads(const Chain& chain) {
    constexpr uint32_t always_fit = 256;
    for (uint32_t threads = largest_group; threads > always_fit; threads /= 2) {
        try {
            cycles_of(chain, false, threads, 1);
            cycles_of(chain, true, threads, 1);
            return threads;
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::bad_input) {
                throw;
            }
        }
    }
    return always_fit;
}

}  // namespace

Timing time_snippet(const std::shared_ptr<Device>& device, const Snippet& snippet, const TimingOptions& options) {
    const Language& language = language_of(snippet);
    if (!device->info().is_hardware) {
        unsupported("{}: the model does not time; it knows a GPU's bits and not its cycles, so use -d {}",
                    device->info().id, language.platform.names.gpu);
    }
    if (options.repeats == 0 || options.repeats > TimingOptions::most_repeats) {
        bad_input("the repeats must be from 1 to {}", TimingOptions::most_repeats);
    }
    const std::unique_ptr<Chain> chain = language.make_chain(device, snippet, options);
    if (!chain) {
        unsupported("time does not take {}; it takes {}", language.traits.title, usual_platform().names.code);
    }
    Timing timing = chain->description;
    timing.latency = measure(*chain, warp_size, options.repeats);
    timing.warps = most_threads(*chain) / warp_size;
    timing.interval = measure(*chain, timing.warps * warp_size, options.repeats);
    timing.receipt.group_size = timing.warps * warp_size;
    timing.receipt.snippet_sha256 = sha256_hex(snippet.text());
    std::string values;
    for (const auto& [name, bits] : options.values) {
        values += fmt::format("{}={:x};", name, bits);
    }
    timing.receipt.inputs_sha256 = sha256_hex(values);
    return timing;
}

}  // namespace assay
