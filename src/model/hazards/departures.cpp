#include "model/hazards/departures.hpp"

#include <algorithm>

#include "model/hazards/runs.hpp"

namespace assay::model::hazards {

void Departures::start() {
    const Batch& batch = context_.batch();
    visits_.assign(batch.launch().cluster().count() == 1 ? 0 : batch.groups(), {});
}

/// An atomic, or an arrival that releases nothing, can be seen without a trace of that in what threads know.
void Departures::note_access(const Run& run, Touch::Role role) {
    const Record& record = run.record;
    const bool is_traced =
        run.is_of_barrier ? role == Touch::Role::arrival && context_.meaning().releases : !record.strength;
    if (visits_.empty() || !is_traced) {
        return;
    }
    const size_t bytes_per_group = context_.batch().memory().all_shared().size() / visits_.size();
    const size_t owner = (run.line * line_bytes + record.first_byte) / bytes_per_group;
    if (owner == group_of(run.warp)) {
        return;
    }
    const Visit visit{{static_cast<Deed::Verb>(run.access), record.step, record.subject, record.lanes, Space::shared,
                       run.address + record.first_byte},
                      record.time};
    std::vector<Visit>& visits = visits_[owner];
    const auto earlier = std::ranges::find(visits, record.subject, [](const Visit& one) { return one.deed.subject; });
    if (earlier == visits.end()) {
        visits.push_back(visit);
    } else {
        *earlier = visit;
    }
}

void Departures::note_unordered_news(size_t warp) {
    if (!visits_.empty()) {
        std::erase_if(visits_[group_of(warp)],
                      [](const Visit& visit) { return visit.deed.subject.agent == Agent::thread; });
    }
}

void Departures::note_exit(size_t warp, uint32_t lanes) {
    if (visits_.empty()) {
        return;
    }
    Threads& threads = context_.threads;
    std::vector<Visit>& visits = visits_[group_of(warp)];
    for (uint32_t rest = lanes; rest != 0;) {
        const Strand& strand = threads.strand_of(warp, rest);
        rest &= ~strand.lanes;
        std::erase_if(visits, [&](const Visit& visit) {
            const auto tells_of_it = [&](const Facts& facts) {
                return (Threads::lanes_known(facts, visit.deed.subject, visit.time) & visit.deed.lanes) != 0;
            };
            return tells_of_it(strand.tidings.known) || std::ranges::any_of(strand.tidings.heard, tells_of_it);
        });
    }
    const size_t first_warp = group_of(warp) * threads.warps_per_group();
    for (size_t other = first_warp; other < first_warp + threads.warps_per_group(); ++other) {
        if (threads.alive(other) != 0) {
            return;
        }
    }
    for (const Visit& visit : visits) {
        context_.launch.findings.add(Problem::early_departure, visit.deed,
                                     context_.deed_of(warp, lanes, Deed::Verb::leaves));
    }
}

}  // namespace assay::model::hazards
