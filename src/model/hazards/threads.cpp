#include "model/hazards/threads.hpp"

#include <limits>

#include "support/fail.hpp"

namespace assay::model::hazards {

void Tidings::add(const Tidings& others) {
    if (others.empty()) {
        return;
    }
    known.add(others.known);
    Summary before;
    for (size_t scope = 0; scope < scopes; ++scope) {
        const bool is_as_narrower = scope > 0 && released[scope].own.is_copy_of(before.own) &&
                                    others.released[scope].own.is_copy_of(others.released[scope - 1].own);
        before = released[scope];
        is_as_narrower ? void(released[scope] = released[scope - 1]) : released[scope].add(others.released[scope]);
        heard[scope].add(others.heard[scope]);
    }
}

void Threads::start(const Batch& batch) {
    now_ = 0;
    warps_per_group_ = batch.lanes_per_group() / warp_size;
    warps_.resize(batch.lanes() / warp_size);
    auto warp = warps_.begin();
    for (uint32_t group = 0; group < batch.groups(); ++group) {
        for (uint32_t number = 0; number < warps_per_group_; ++number, ++warp) {
            const uint32_t threads =
                batch.threads_per_group() - std::min(batch.threads_per_group(), number * warp_size);
            warp->group = batch.first_group() + group;
            warp->number = number;
            warp->all = warp->alive = low_bits(std::min(threads, warp_size));
            if (warp->is_plain) {
                warp->strands.front().of_group = warp->strands.front().of_warp = 0;
            } else {
                warp->strands.assign(1, {.lanes = whole_warp});
                warp->is_plain = true;
            }
        }
    }
}

void Threads::tick() {
    if (++now_ == std::numeric_limits<Time>::max()) {
        unsupported("a group has reached memory 2^32 times, which is too long to check for hazards; add --unchecked");
    }
}

/// Lanes that have left go with any part, so that they never keep a strand apart.
void Threads::split(size_t warp, uint32_t lanes) {
    warps_[warp].is_plain = false;
    std::vector<Strand>& strands = warps_[warp].strands;
    for (size_t index = 0, end = strands.size(); index < end; ++index) {
        if ((strands[index].lanes & lanes) != 0 && (strands[index].lanes & warps_[warp].alive & ~lanes) != 0) {
            Strand part = strands[index];
            part.lanes &= lanes;
            strands[index].lanes &= ~lanes;
            strands.push_back(std::move(part));
        }
    }
}

Strand& Threads::unite_some(size_t warp, uint32_t lanes) {
    split(warp, lanes);
    std::vector<Strand>& strands = warps_[warp].strands;
    const size_t first = &strand_of(warp, lanes) - strands.data();
    Strand& united = strands[first];
    for (size_t index = strands.size() - 1; index > first; --index) {
        if (const Strand& other = strands[index]; (other.lanes & lanes) != 0) {
            united.lanes |= other.lanes;
            united.of_group = std::max(united.of_group, other.of_group);
            united.of_warp = std::max(united.of_warp, other.of_warp);
            united.has_heard_at_lock |= other.has_heard_at_lock;
            raise_to(united.of_lanes, other.of_lanes);
            united.tidings.add(other.tidings);
            strands.erase(strands.begin() + static_cast<ptrdiff_t>(index));
        }
    }
    if (lanes == warps_[warp].all) {
        united.of_warp = now_;
        united.knows_some_lanes = false;
    } else {
        raise_to(united.of_lanes, times_of(lanes, now_));
        united.knows_some_lanes = true;
    }
    return united;
}

void Threads::pass_barrier(size_t warp, const Tidings& tidings, bool is_of_whole_group) {
    Warp& own = warps_[warp];
    Strand& strand = own.strands[&strand_of(warp, own.alive) - own.strands.data()];
    strand.of_group = is_of_whole_group ? now_ : strand.of_group;
    if (!tidings.empty()) {
        strand.tidings = tidings;
        own.is_plain = false;
    }
}

Summary Threads::summary(size_t warp, const Strand& strand) const {
    Facts facts;
    if (strand.of_group != 0) {
        facts.add({warps_[warp].group}, {strand.of_group});
    }
    LaneTimes times = times_of(strand.lanes & warps_[warp].alive, now_);
    raise_to(times, strand.of_lanes);
    raise_to(times, times_of(whole_warp, strand.of_warp));
    facts.add(subject_of(warp), times);
    return {strand.tidings.known, facts, now_};
}

uint32_t Threads::lanes_known(const Facts& facts, Subject subject, Time time) {
    if (facts.empty()) {
        return 0;
    }
    if (const LaneTimes* of_group = facts.find({subject.group, subject.agent});
        of_group != nullptr && of_group->front() >= time) {
        return whole_warp;
    }
    const LaneTimes* const of_warp = facts.find(subject);
    return of_warp == nullptr ? 0 : lanes_reaching(*of_warp, time);
}

}  // namespace assay::model::hazards
