#include "jobs/recording/digests.hpp"

#include <algorithm>
#include <atomic>
#include <bit>

#include "jobs/common/chunks.hpp"
#include "number/digest.hpp"
#include "support/bits.hpp"
#include "support/parallel.hpp"

namespace assay {
namespace {

/// A snippet that can read its group's number must see the same launches on every device and in every release.
uint64_t rows_per_launch(const Probe& probe) {
    constexpr uint64_t most_rows = 65536;
    constexpr uint64_t most_bytes = uint64_t{4} << 20;
    const Snippet& snippet = probe.snippet();
    const uint64_t bytes = row_bytes(snippet.inputs()) + row_bytes(snippet.outputs());
    const bool wants_cache = snippet.code().is_per_thread && !probe.device()->info().is_hardware;
    const uint64_t rows = std::min(
        most_rows, std::bit_floor((wants_cache ? cached_chunk_bytes / 2 : most_bytes) / std::max<uint64_t>(bytes, 1)));
    return std::max<uint64_t>(rows / probe.options().rows_together(), 1) * probe.options().rows_together();
}

/// Copies as many rows as fit, to row `first` on.
void copy_rows(const Rows& from, Rows& to, uint64_t first) {
    for (size_t column = 0; column < to.columns().size(); ++column) {
        const std::span room = to.bytes(column).subspan(first * info(to.columns()[column].type).bytes());
        std::copy_n(from.bytes(column).begin(), std::min(room.size(), from.bytes(column).size()), room.begin());
    }
}

}  // namespace

Digester::Digester(const Probe& probe, const Sweep& sweep, SweepPath path)
    : probe_(probe), sweep_(sweep), rows_per_launch_(rows_per_launch(probe)) {
    const SweepKernels* kernels = FusedSweep::kernels_for(probe.snippet());
    if (kernels == nullptr || !probe.snippet().code().is_per_thread || path == SweepPath::general) {
        return;
    }
    if (path == SweepPath::fused ||
        (FusedSweep::is_worthwhile(probe.device()->info(), sweep.size()) && kernels->can_run_on(*probe.device()))) {
        fused_.emplace(probe, kernels->for_digest(probe, sweep), kernels->first_rows_log2(probe.snippet()));
    }
}

std::vector<uint64_t> Digester::cells(uint64_t first, uint64_t end, uint64_t cell_rows) {
    std::vector<uint64_t> digests(divide_up(end - first, cell_rows));
    uint64_t covered = first;
    if (fused_ && FusedSweep::coverable(cell_rows) == cell_rows) {
        const uint32_t largest_block_log2 = std::min<uint32_t>(std::countr_zero(cell_rows), largest_block_rows_log2);
        std::vector<uint64_t> blocks;
        fused_->cover(first, FusedSweep::coverable(end), largest_block_log2, 0,
                      [&](Launch& launch, uint64_t rows_done) {
                          blocks.resize(launch.grid.x);
                          launch.add_buffer({std::as_writable_bytes(std::span(blocks)), Buffer::Use::output, true});
                          fused_->run(launch);
                          const uint64_t block_rows = (rows_done - covered) / blocks.size();
                          for (const uint64_t block : blocks) {
                              digests[(covered - first) / cell_rows] += block;
                              covered += block_rows;
                          }
                      });
    }
    add_general(digests, first, covered, end, cell_rows);
    return digests;
}

/// `digests` starts at row `origin`.
void Digester::add_general(std::vector<uint64_t>& digests, uint64_t origin, uint64_t first, uint64_t end,
                           uint64_t cell_rows, Rows* kept) const {
    const uint64_t launches_per_cell = divide_up(std::min(cell_rows, end - origin), rows_per_launch_);
    const uint64_t first_cell = (first - origin) / cell_rows;
    std::vector<Rows> inputs(thread_count(), probe_.make_inputs(0));
    std::vector<Rows> outputs(thread_count());
    parallel_for(first == end ? 0 : (digests.size() - first_cell) * launches_per_cell,
                 [&](uint64_t task, unsigned thread) {
                     const uint64_t cell = first_cell + task / launches_per_cell;
                     const uint64_t cell_start = origin + cell * cell_rows;
                     const uint64_t start = std::max(first, cell_start) + task % launches_per_cell * rows_per_launch_;
                     const uint64_t stop = std::min({start + rows_per_launch_, cell_start + cell_rows, end});
                     if (start < stop) {
                         inputs[thread].reset(stop - start);
                         sweep_.fill(start, inputs[thread]);
                         probe_.run(inputs[thread], outputs[thread]);
                         std::atomic_ref(digests[cell]) += digest(outputs[thread], start);
                         if (kept != nullptr && start < kept->size()) {
                             copy_rows(outputs[thread], *kept, start);
                         }
                     }
                 });
}

Rows Digester::one_launch(uint64_t first, uint64_t end) const {
    Rows inputs = probe_.make_inputs(std::min(rows_per_launch_, end - first));
    sweep_.fill(first, inputs);
    return probe_.run(inputs);
}

uint64_t Digester::whole(Rows& kept) const {
    std::vector<uint64_t> digests(1);
    add_general(digests, 0, 0, sweep_.size(), sweep_.size(), &kept);
    return digests.front();
}

}  // namespace assay
