#include "jobs/common/fused_sweep.hpp"

#include <algorithm>
#include <bit>

#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/interrupt.hpp"

namespace assay {

bool takes_fused_path(SweepPath asked, const std::string& obstacle, bool is_worthwhile) {
    if (asked == SweepPath::fused && !obstacle.empty()) {
        bad_input("the fused path cannot be taken: {}; leave the path automatic", obstacle);
    }
    return asked == SweepPath::automatic ? obstacle.empty() && is_worthwhile : asked == SweepPath::fused;
}

FusedSweep::FusedSweep(const Probe& probe, SweepModule module, std::optional<unsigned> first_rows_log2)
    : kernel_(probe.device(), std::move(module.wrapped), probe.options()),
      settings_(sizeof(SweepSettings)),
      pace_(pace_for(probe, first_rows_log2)) {
    const std::span tables = std::as_bytes(std::span(module.tables));
    settings_.insert(settings_.end(), tables.begin(), tables.end());
}

FusedSweep::Pace FusedSweep::pace_for(const Probe& probe, std::optional<unsigned> first_rows_log2) {
    const DeviceInfo& device = probe.device()->info();
    if (!first_rows_log2 || !device.is_hardware || device.is_simulated || probe.options().opt_level == 0 ||
        probe.options().timeout < default_timeout) {
        return {.first_rows_log2 = 20,
                .most_growth = 8,
                .longest_launch = std::min(Seconds(0.08), probe.options().timeout / 12)};
    }
    return {.first_rows_log2 = *first_rows_log2, .most_growth = 256, .longest_launch = Seconds(0.2)};
}

bool FusedSweep::is_worthwhile(const DeviceInfo& device, uint64_t rows) {
    constexpr uint64_t outlasts_compiling = uint64_t{1} << 20;
    return (device.is_hardware || device.is_remote) && rows >= outlasts_compiling;
}

const SweepKernels* FusedSweep::kernels_for(const Snippet& snippet) {
    const SweepKernels* kernels = language_of(snippet).sweep_kernels();
    return kernels != nullptr && kernels->can_hold(snippet) ? kernels : nullptr;
}

uint64_t FusedSweep::coverable(uint64_t rows) {
    return rows & ~low_bits(smallest_block_rows_log2);
}

Launch FusedSweep::launch(const SweepSettings& settings, uint32_t blocks, std::span<std::byte> room) const {
    const std::span bytes = room.first(settings_.size());
    std::ranges::copy(settings_, bytes.begin());
    store(bytes.data(), settings);
    Launch result = kernel_.launch(blocks, sweep_group_size);
    result.add_buffer({bytes, Buffer::Use::input});
    return result;
}

void FusedSweep::cover(uint64_t first, uint64_t end, uint32_t largest_block_log2, uint32_t option,
                       const std::function<void(Launch& launch, uint64_t rows_done)>& each) {
    constexpr uint64_t most_rows = uint64_t{1} << 32;
    uint64_t rows_per_launch = uint64_t{1} << pace_.first_rows_log2;
    std::vector<std::byte> room(settings_.size());
    while (first < end) {
        check_interrupt();
        const uint64_t rows = std::min(rows_per_launch, end - first);
        const auto wanted_log2 = static_cast<uint32_t>(std::bit_width((rows - 1) / most_blocks));
        const uint32_t aligned_log2 = std::min<uint32_t>(largest_block_log2, std::countr_zero(first));
        const uint32_t block_log2 = std::max(std::min(wanted_log2, aligned_log2), smallest_block_rows_log2);
        const uint64_t blocks = std::min<uint64_t>(rows >> block_log2, most_blocks);

        Launch next = launch({first, block_log2, option}, blocks, room);
        first += blocks << block_log2;
        const auto start = std::chrono::steady_clock::now();
        each(next, first);
        const double headroom = pace_.longest_launch / (std::chrono::steady_clock::now() - start);
        const auto growth = static_cast<uint64_t>(std::clamp(headroom, 1.0, pace_.most_growth));
        rows_per_launch = std::min(rows_per_launch * std::bit_floor(growth), most_rows);
    }
}

}  // namespace assay
