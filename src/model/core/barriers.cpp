#include "model/core/barriers.hpp"

#include <algorithm>

#include "support/fail.hpp"

namespace assay::model {

LaneMask Barriers::release(const LaneMask& arrived, const LaneMask& alive) {
    barriers_.resize(size_t{batch_.groups()} * barriers_per_group);
    is_counted_.resize(alive.size());
    LaneMask released(alive.size());
    for (size_t warp = 0; warp < alive.size(); ++warp) {
        if (arrived[warp] != 0 && arrived[warp] == alive[warp] && !is_counted_[warp] && released[warp] == 0) {
            count(warp, alive, released);
        }
    }
    // A warp's exit can complete a barrier too.
    for (size_t index = 0; begun_ != 0 && index < barriers_.size(); ++index) {
        complete_if_full(index, alive, released);
    }
    return released;
}

LaneMask Barriers::release_clusters(const LaneMask& arrived, const LaneMask& alive) const {
    const Word counts = batch_.program().cluster_arrivals.value();
    batch_.spell_out(counts.slot());
    const size_t warps = batch_.launch().cluster().count() * batch_.lanes_per_group() / warp_size;
    LaneMask released(alive.size());
    for (size_t first = 0; first < alive.size(); first += warps) {
        const auto for_each_lane = [&](const LaneMask& mask, const auto& visit) {
            for (size_t warp = first; warp < first + warps; ++warp) {
                for (uint32_t rest = mask[warp]; rest != 0; rest &= rest - 1) {
                    visit(warp * warp_size + std::countr_zero(rest));
                }
            }
        };
        uint32_t fewest = UINT32_MAX;
        for_each_lane(alive, [&](size_t lane) { fewest = std::min(fewest, batch_[counts][lane]); });
        for_each_lane(arrived, [&](size_t lane) {
            released[lane / warp_size] |= (batch_[counts][lane] <= fewest ? 1U : 0U) << lane % warp_size;
        });
    }
    return released;
}

std::optional<Barriers::Arrival> Barriers::arrival_of(size_t warp, uint32_t lanes) const {
    if (!batch_.program().mailboxes) {
        return Arrival{};
    }
    const Mailboxes& mail = *batch_.program().mailboxes;
    const size_t first = warp * warp_size + std::countr_zero(lanes);
    Arrival arrival{batch_[mail.first][first], batch_[mail.second][first], 0, batch_[mail.members][first] != 0};
    if (arrival.number >= barriers_per_group || arrival.threads % warp_size != 0) {
        fault("{} uses barrier {} for {} threads; the number must be below {}, and the count a multiple of {}",
              batch_.describe(first), arrival.number, arrival.threads, barriers_per_group, warp_size);
    }
    const uint32_t* const numbers = batch_[mail.first] + warp * warp_size;
    const uint64_t* const votes = batch_[mail.value] + warp * warp_size;
    uint32_t other_numbers = 0;
    for (unsigned lane = 0; lane < warp_size; ++lane) {
        const uint32_t counts = (lanes & lane_bits[lane]) != 0 ? UINT32_MAX : 0;
        other_numbers |= counts & (numbers[lane] ^ arrival.number);
        arrival.votes_for += counts & static_cast<uint32_t>(votes[lane]);
    }
    return other_numbers == 0 ? std::optional(arrival) : std::nullopt;
}

void Barriers::count(size_t warp, const LaneMask& alive, LaneMask& released) {
    const std::optional<Arrival> arrival = arrival_of(warp, alive[warp]);
    if (!arrival) {
        return;
    }
    const size_t index = warp * warp_size / batch_.lanes_per_group() * barriers_per_group + arrival->number;
    Barrier& barrier = barriers_[index];
    if (BatchWatcher* watcher = batch_.watcher()) {
        watcher->on_barrier_arrival(warp, arrival->number);
    }
    barrier.expected_warps = arrival->threads / warp_size;
    begun_ += barrier.arrived_warps == 0 ? 1 : 0;
    barrier.arrived_warps += 1;
    barrier.votes_for += arrival->votes_for;
    barrier.votes_against += std::popcount(alive[warp]) - arrival->votes_for;
    if (arrival->waits) {
        barrier.waiting_warps.push_back(warp);
        is_counted_[warp] = true;
    } else {
        released[warp] = alive[warp];
        batch_.memory().note_change(Space::shared);  // Such arrivals add up, and no register shows it.
    }
    complete_if_full(index, alive, released);
}

void Barriers::complete_if_full(size_t index, const LaneMask& alive, LaneMask& released) {
    Barrier& barrier = barriers_[index];
    if (barrier.arrived_warps == 0) {
        return;
    }
    const size_t warps = batch_.lanes_per_group() / warp_size;
    const size_t alive_warps =
        warps - std::ranges::count(std::span(alive).subspan(index / barriers_per_group * warps, warps), 0U);
    if (barrier.arrived_warps < (barrier.expected_warps == 0 ? alive_warps : barrier.expected_warps)) {
        return;
    }
    for (const size_t warp : barrier.waiting_warps) {
        if (const std::optional<Mailboxes>& mail = batch_.program().mailboxes) {
            std::fill_n(batch_[mail->result] + warp * warp_size, warp_size, barrier.votes_for);
            std::fill_n(batch_[mail->flag] + warp * warp_size, warp_size, barrier.votes_against);
        }
        released[warp] = alive[warp];
        is_counted_[warp] = false;
    }
    if (BatchWatcher* watcher = batch_.watcher()) {
        watcher->on_barrier_end(index / barriers_per_group, index % barriers_per_group, barrier.waiting_warps);
    }
    barrier.waiting_warps.clear();
    barrier = {.waiting_warps = std::move(barrier.waiting_warps)};
    --begun_;
}

}  // namespace assay::model
