#include "model/hazards/meetings.hpp"

#include <algorithm>

namespace assay::model::hazards {
namespace {

constexpr size_t barriers_per_group = 16;

}  // namespace

void Meetings::start() {
    const Batch& batch = context_.batch();
    arrivals_.resize(batch.groups() * barriers_per_group);
    std::ranges::for_each(arrivals_, &std::vector<Arrival>::clear);
    waiters_.assign(batch.lanes() / warp_size, {});
    clusters_.assign(batch.program().cluster_arrivals ? batch.groups() : 0, {});
    mbarriers_.clear();
}

void Meetings::note_waiting(size_t warp, uint32_t lanes) {
    Waiter& waiter = waiters_[warp];
    if (waiter.lanes != 0 && waiter.step != context_.step &&
        context_.meaning().meeting == Meaning::Meeting::aligned_barrier) {
        Deed earlier = context_.deed_of(warp, waiter.lanes, Deed::Verb::arrives);
        earlier.step = waiter.step;
        context_.launch.findings.add(Problem::split_barrier, earlier,
                                     context_.deed_of(warp, lanes, Deed::Verb::arrives));
    }
    waiter = {context_.step, waiter.lanes | lanes};
}

void Meetings::arrive(size_t warp, uint32_t number) {
    Threads& threads = context_.threads;
    const Batch& batch = context_.batch();
    const uint32_t lanes = threads.alive(warp);
    const Strand& strand = threads.unite(warp, lanes);
    const std::optional<Mailboxes>& mail = batch.program().mailboxes;
    const bool waits = !mail || batch[mail->members][warp * warp_size + std::countr_zero(lanes)] != 0;
    arrivals_[warp / threads.warps_per_group() * barriers_per_group + number].push_back(
        {warp, waits ? Facts() : threads.summary(warp, strand)});
    waiters_[warp].lanes = 0;
}

void Meetings::require_aligned(std::span<const size_t> warps) {
    const auto arrival_of = [&](size_t warp) {
        Deed deed = context_.deed_of(warp, context_.threads.alive(warp), Deed::Verb::arrives);
        deed.step = waiters_[warp].step;
        return deed;
    };
    const auto is_aligned = [&](size_t warp) {
        return context_.launch.code.meanings[waiters_[warp].step].meeting == Meaning::Meeting::aligned_barrier;
    };
    for (const size_t warp : warps) {
        if (waiters_[warp].step != waiters_[warps.front()].step && is_aligned(warp) && is_aligned(warps.front())) {
            context_.launch.findings.add(Problem::split_barrier, arrival_of(warps.front()), arrival_of(warp));
        }
    }
}

void Meetings::end_barrier(size_t group, uint32_t number, std::span<const size_t> waiting_warps) {
    Threads& threads = context_.threads;
    std::vector<Arrival>& arrivals = arrivals_[group * barriers_per_group + number];
    require_aligned(waiting_warps);
    size_t alive_warps = 0;
    for (size_t warp = 0; warp < threads.warps_per_group(); ++warp) {
        alive_warps += threads.alive(group * threads.warps_per_group() + warp) != 0 ? 1 : 0;
    }
    const bool is_whole = waiting_warps.size() == alive_warps;
    Tidings all;
    for (const Arrival& arrival : arrivals) {
        all.known.add(arrival.summary);
    }
    for (const size_t warp : waiting_warps) {
        const Strand& strand = threads.strand_of(warp, threads.alive(warp));
        all.add(strand.tidings);
        if (!is_whole) {
            all.known.add(threads.summary(warp, strand));
        }
    }
    for (const size_t warp : waiting_warps) {
        Strand& strand = threads.strand_of(warp, threads.alive(warp));
        strand.tidings = all;
        strand.of_group = is_whole ? threads.now() : strand.of_group;
    }
    arrivals.clear();
}

Facts Meetings::offered_by(size_t warp, const Strand& strand) const {
    return context_.meaning().releases ? context_.threads.summary(warp, strand) : strand.tidings.released.front();
}

void Meetings::accept(Strand& strand, const Facts& facts) const {
    (context_.meaning().acquires ? strand.tidings.known : strand.tidings.heard.front()).add(facts);
}

Facts& Meetings::cluster_phase(size_t warp, uint32_t lanes) {
    Batch& batch = context_.batch();
    const Word counts = batch.program().cluster_arrivals.value();
    batch.spell_out(counts.slot());
    const size_t cluster = warp / context_.threads.warps_per_group() / batch.launch().cluster().count();
    return clusters_[cluster].by_parity.at(batch[counts][warp * warp_size + std::countr_zero(lanes)] % 2);
}

void Meetings::arrive_in_cluster(size_t warp, uint32_t lanes) {
    Facts& phase = cluster_phase(warp, lanes);
    context_.threads.for_each_strand(warp, lanes, [&](const Strand& strand) { phase.add(offered_by(warp, strand)); });
}

void Meetings::leave_cluster_wait(size_t warp, uint32_t lanes) {
    const Facts& phase = cluster_phase(warp, lanes);
    context_.threads.for_each_strand(warp, lanes, [&](Strand& strand) { accept(strand, phase); });
}

Meetings::Mbarrier& Meetings::mbarrier_at(const std::byte* cell) {
    const auto number = static_cast<uint16_t>(static_cast<size_t>(Agent::delivery) + mbarriers_.size() % INT16_MAX);
    return mbarriers_.try_emplace(cell, Mbarrier{static_cast<Agent>(number)}).first->second;
}

Agent Meetings::agent_of(const std::byte* mbarrier) {
    return mbarrier_at(mbarrier).agent;
}

void Meetings::tell(Mbarrier& barrier, const Touch& touch, uint32_t lanes) {
    Threads& threads = context_.threads;
    const Meaning& meaning = context_.meaning();
    const size_t warp = touch.lane / warp_size;
    const bool is_for_copies = meaning.agent == Agent::delivery || meaning.follows_copies;
    if (is_for_copies) {
        barrier.of_this_phase.add(threads.subject_of(warp, meaning.follows_copies ? Agent::copy : barrier.agent),
                                  times_of(lanes, threads.now()));
    }
    if (is_for_copies || touch.role == Touch::Role::arrival) {
        threads.for_each_strand(warp, lanes,
                                [&](const Strand& strand) { barrier.of_this_phase.add(offered_by(warp, strand)); });
    }
}

void Meetings::use_mbarriers(std::span<const Touch> touches) {
    for (size_t index = 0; index < touches.size(); ++index) {
        const Touch& touch = touches[index];
        if (touch.role < Touch::Role::arrival) {
            continue;
        }
        // A warp's lanes at one mbarrier go together, as far as the end of a phase.
        const size_t warp = touch.lane / warp_size;
        uint32_t lanes = 1U << touch.lane % warp_size;
        while (!touches[index].ends_phase && index + 1 < touches.size() && touches[index + 1].memory == touch.memory &&
               touches[index + 1].role == touch.role && touches[index + 1].lane / warp_size == warp) {
            lanes |= 1U << touches[++index].lane % warp_size;
        }
        Mbarrier& barrier = mbarrier_at(touch.memory);
        if (touch.role == Touch::Role::passed_test) {
            context_.threads.for_each_strand(warp, lanes,
                                             [&](Strand& strand) { accept(strand, barrier.of_past_phases); });
            continue;
        }
        tell(barrier, touch, lanes);
        if (touches[index].ends_phase) {
            barrier.of_past_phases.add(std::exchange(barrier.of_this_phase, {}));
        }
    }
}

}  // namespace assay::model::hazards
