#include "model/hazards/waits.hpp"

#include <algorithm>
#include <ranges>

namespace assay::model::hazards {
namespace {

bool share_any(const std::vector<uint32_t>& some, const std::vector<uint32_t>& sorted) {
    return std::ranges::any_of(some, [&](uint32_t number) { return std::ranges::binary_search(sorted, number); });
}

}  // namespace

void Waits::start() {
    pending_.resize(context_.batch().lanes() / warp_size);
    std::ranges::for_each(pending_, &std::vector<Pending>::clear);
}

/// A product is one of its whole warpgroup, whichever of the warps waits for it.
void Waits::learn(Agent agent, Time time, size_t warp, uint32_t lanes) {
    constexpr unsigned warps_per_product = 4;
    Threads& threads = context_.threads;
    Subject subject = threads.subject_of(warp, agent);
    const unsigned warps = agent == Agent::product ? warps_per_product : 1;
    const unsigned first = subject.warp / warps * warps;
    const LaneTimes times = times_of(context_.is_strict() && warps == 1 ? lanes : whole_warp, time);
    threads.for_each_strand(warp, lanes, [&](Strand& strand) {
        for (subject.warp = first; subject.warp < first + warps; ++subject.warp) {
            strand.tidings.known.add(subject, times);
        }
    });
}

/// For lanes that have the same tickets.
void Waits::wait_on(const Wait& wait, size_t warp, uint32_t lanes) {
    std::vector<Pending>& all = pending_[warp];
    uint32_t newer = 0;
    const Ticket* last_finished = nullptr;
    for (Pending& pending : std::views::reverse(all)) {
        const Ticket& ticket = *pending.ticket;
        if (ticket.counter != wait.counter || (pending.lanes & lanes) == 0 ||
            (!ticket.is_in_order && wait.most_pending != 0)) {
            continue;
        }
        newer += ticket.counts ? 1 : 0;
        if (newer <= wait.most_pending) {
            continue;
        }
        pending.lanes &= ~lanes;
        if (!ticket.agents.empty() && (last_finished == nullptr || last_finished->agents != ticket.agents)) {
            last_finished = &ticket;
            for (const Agent agent : ticket.agents) {
                learn(agent, pending.time, warp, lanes);
            }
        }
    }
    std::erase_if(all, [](const Pending& pending) { return pending.lanes == 0; });
}

void Waits::wait(size_t warp, uint32_t lanes) {
    for (const Wait& wait : context_.meaning().waits) {
        if (wait.all_of) {
            learn(*wait.all_of, context_.threads.now(), warp, lanes);
        }
        for (uint32_t rest = pending_[warp].empty() ? 0 : lanes; rest != 0;) {
            uint32_t alike = rest;
            for (const Pending& pending : pending_[warp]) {
                alike &= (pending.lanes & rest & (0 - rest)) != 0 ? pending.lanes : ~pending.lanes;
            }
            wait_on(wait, warp, alike);
            rest &= ~alike;
        }
    }
}

/// Work on one counter writes its results in order, and a product may add to the sums of the one before.
bool Waits::clashes_with(const Ticket& ticket) const {
    const Meaning& meaning = context_.meaning();
    const bool follows = std::ranges::count(meaning.tickets, ticket.counter, &Ticket::counter) != 0;
    if (follows && meaning.agent == Agent::product) {
        return false;
    }
    return share_any(meaning.reads, ticket.results) || share_any(meaning.writes, ticket.sources) ||
           (!follows && share_any(meaning.writes, ticket.results));
}

void Waits::check_registers(size_t warp, uint32_t lanes) {
    for (const Pending& pending : pending_[warp]) {
        if ((pending.lanes & lanes) != 0 && clashes_with(*pending.ticket)) {
            Deed earlier = context_.deed_of(warp, pending.lanes & lanes, Deed::Verb::starts);
            earlier.step = pending.step;
            return context_.launch.findings.add(Problem::register_in_flight, earlier,
                                                context_.deed_of(warp, pending.lanes & lanes));
        }
    }
}

void Waits::take_tickets(size_t warp, uint32_t lanes) {
    constexpr size_t most_pending = 256;  // More than any wait can leave.
    std::vector<Pending>& all = pending_[warp];
    for (const Ticket& ticket : context_.meaning().tickets) {
        if (all.size() == 2 * most_pending) {
            all.erase(all.begin(), all.begin() + most_pending);
        }
        all.push_back({&ticket, context_.step, lanes, context_.threads.now()});
    }
}

}  // namespace assay::model::hazards
