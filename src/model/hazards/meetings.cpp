#include "model/hazards/meetings.hpp"

#include <algorithm>
#include <utility>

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
    const size_t first = warp * warp_size + std::countr_zero(lanes);
    const bool waits = !mail || batch[mail->members][first] != 0;
    waiters_[warp].expects_all = !mail || batch[mail->second][first] == 0;
    arrivals_[warp / threads.warps_per_group() * barriers_per_group + number].push_back(
        {warp, waits ? Summary() : threads.summary(warp, strand)});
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
    // One that expects all counts the threads that have left.
    const bool is_whole = waiting_warps.size() == threads.warps_per_group() ||
                          (waiting_warps.size() == arrivals.size() && waiters_[arrivals.back().warp].expects_all);
    Tidings all;
    for (const Arrival& arrival : arrivals) {
        arrival.summary.add_to(all.known);
    }
    for (const size_t warp : waiting_warps) {
        const Strand& strand = threads.strand_of(warp, threads.alive(warp));
        all.add(strand.tidings);
        if (!is_whole) {
            all.known.add(threads.summary(warp, strand).own);
        }
    }
    for (const size_t warp : waiting_warps) {
        threads.pass_barrier(warp, all, is_whole);
    }
    arrivals.clear();
}

void Meetings::pass_common_barrier() {
    Threads& threads = context_.threads;
    for (size_t first = 0; first < waiters_.size(); first += threads.warps_per_group()) {
        Tidings all;
        for (size_t warp = first; warp < first + threads.warps_per_group(); ++warp) {
            all.add(threads.unite(warp, threads.alive(warp)).tidings);
        }
        for (size_t warp = first; warp < first + threads.warps_per_group(); ++warp) {
            threads.pass_barrier(warp, all, true);
        }
    }
}

void Meetings::offer(size_t warp, uint32_t lanes, Facts& to) const {
    context_.threads.for_each_strand(warp, lanes, [&](const Strand& strand) {
        (context_.meaning().releases ? context_.threads.summary(warp, strand) : strand.tidings.released.front())
            .add_to(to);
    });
}

void Meetings::accept(Strand& strand, const Facts& facts) const {
    strand.take_in(facts, context_.meaning().acquires ? std::nullopt : std::optional(Scope::group));
}

Facts& Meetings::cluster_phase(size_t warp, uint32_t lanes) {
    Batch& batch = context_.batch();
    const Word counts = batch.program().cluster_arrivals.value();
    batch.spell_out(counts.slot());
    const size_t cluster = warp / context_.threads.warps_per_group() / batch.launch().cluster().count();
    return clusters_[cluster].by_parity.at(batch[counts][warp * warp_size + std::countr_zero(lanes)] % 2);
}

void Meetings::arrive_in_cluster(size_t warp, uint32_t lanes) {
    offer(warp, lanes, cluster_phase(warp, lanes));
}

void Meetings::leave_cluster_wait(size_t warp, uint32_t lanes) {
    const Facts& phase = cluster_phase(warp, lanes);
    context_.threads.for_each_strand(warp, lanes, [&](Strand& strand) { accept(strand, phase); });
}

Meetings::Mbarrier& Meetings::mbarrier_at(const std::byte* cell) {
    constexpr auto first = static_cast<size_t>(Agent::delivery);
    const auto number =
        static_cast<uint16_t>(first + mbarriers_.size() % (static_cast<size_t>(Agent::map_proxy) - first));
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
        offer(warp, lanes, barrier.of_this_phase);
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
