#include "model/hazards/marker.hpp"

#include <algorithm>

namespace assay::model::hazards {

void Marker::begin_step() {
    const Meaning& meaning = context_.meaning();
    const Batch& batch = context_.batch();
    const bool is_simple = meaning.agent == Agent::thread && !meaning.uses_mbarrier && !meaning.is_poll &&
                           !meaning.is_guess && context_.last_contacts.empty() &&
                           Mark::fits(batch.first_group() + batch.groups(), context_.step, context_.threads.now());
    takes_plain_ = is_simple && !meaning.strength;
    takes_updates_ = is_simple && meaning.strength == Scope::device;
    is_heeded_ = meaning.is_heeded;
    warp_ = SIZE_MAX;
}

void Marker::change_strand(size_t warp) {
    warp_ = warp;
    strand_ = &context_.threads.strand_of(warp, lanes_);
    of_warp_ = Mark(context_.threads.subject_of(warp), context_.step, context_.threads.now());
}

/// A thread follows itself.
bool Marker::follows(Subject subject, uint32_t lanes, Time time) const {
    if (lanes == lanes_ && (lanes & (lanes - 1)) == 0 && subject == context_.threads.subject_of(warp_)) {
        return true;
    }
    const uint32_t known = context_.threads.lanes_known(warp_, *strand_, subject, time) & lanes;
    return known == lanes || (known != 0 && !context_.is_strict());
}

bool Marker::may_race_with(LineHistory history, Bytes bytes, Access access) const {
    const Timeline::Moment& moment = context_.launch.moment;
    const auto may_race = [&](const Record& record) {
        if ((record.bytes & bytes) == 0 || record.command <= moment.past.all_up_to) {
            return false;
        }
        const bool is_peer = access == Access::update && record.is_update && record.strength == Scope::device;
        return record.command != moment.number || !(is_peer || follows(record.subject, record.lanes, record.time));
    };
    return (history.writes != nullptr && std::ranges::any_of(history.writes->all(), may_race)) ||
           (history.reads != nullptr && access != Access::read && std::ranges::any_of(history.reads->all(), may_race));
}

bool Marker::hand_over(const Run& run, MarkPair pair, size_t first_byte, size_t bytes, LineHistory history) {
    const Record& own = run.record;
    if (takes_plain_) {
        look_from(run.warp, own.lanes);
    }
    const auto is_apart = [&](Mark mark) {
        const bool outlasts_run = run.access == Access::write && mark.access() != Access::write;
        return mark.empty() || (run.access == Access::read && mark.access() == Access::read) ||
               (!outlasts_run && takes_plain_ && !own.strength && follows(mark));
    };
    if (is_apart(pair.first) && is_apart(pair.second)) {
        return false;
    }
    pair.for_each([&](Mark mark) {
        history.add(mark.record(own.command, first_byte, bytes), mark.access(), limits_of(run.space));
    });
    return true;
}

}  // namespace assay::model::hazards
