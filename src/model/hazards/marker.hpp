#pragma once

#include <algorithm>

#include "model/hazards/mark_rule.hpp"
#include "model/hazards/runs.hpp"

namespace assay::model::hazards {

/// Makes the marks of the current step, and tells what its threads know of earlier ones.
class Marker {
public:
    explicit Marker(const Context& context) : context_(context) {}

    /// Call it for each step, once its time has begun.
    void begin_step();

    [[nodiscard]] bool is_for(const Touch& touch) const {
        return (touch.access == Access::update ? takes_updates_ : takes_plain_) && touch.role == Touch::Role::data;
    }

    /// What follows is of those lanes, which must be of one strand.
    void look_from(size_t warp, uint32_t lanes) {
        lanes_ = lanes;
        if (warp != warp_ || (strand_->lanes & lanes) == 0) {
            change_strand(warp);
        }
    }

    [[nodiscard]] Mark mark_of(Access access, unsigned lane) const { return of_warp_.with(access, lane); }

    [[nodiscard]] Time known_of_group() const { return strand_->of_group; }
    [[nodiscard]] Time known_of_warp() const { return std::max(strand_->of_warp, strand_->of_group); }
    [[nodiscard]] bool is_heeded(Access access) const { return is_heeded_ && access == Access::update; }

    [[nodiscard]] MarkRule rule_for(Access access) const {
        return {.known = {known_of_warp(), known_of_group(), 0},
                .knows_of_others = !strand_->tidings.known.empty(),
                .may_forget = true,
                .is_heeded = is_heeded(access),
                .joins_lanes = !context_.is_strict()};
    }

    [[nodiscard]] bool follows(Mark mark) const { return follows(mark.subject(), mark.lanes(), mark.time()); }

    /// For a touch within one line.
    [[nodiscard]] bool may_race_with(LineHistory history, const Touch& touch, size_t position) const {
        const auto has_any = [](Records* records) { return records != nullptr && !records->all().empty(); };
        return (has_any(history.writes) || (touch.access != Access::read && has_any(history.reads))) &&
               may_race_with(history, bytes_from(position % line_bytes, touch.bytes), touch.access);
    }

    /// Makes records of the marks of those bytes of a line, if the run may have anything to do with them. Returns
    /// whether it did.
    bool hand_over(const Run& run, MarkPair pair, size_t first_byte, size_t bytes, LineHistory history);

private:
    void change_strand(size_t warp);
    [[nodiscard]] bool follows(Subject subject, uint32_t lanes, Time time) const;
    [[nodiscard]] bool may_race_with(LineHistory history, Bytes bytes, Access access) const;

    const Context& context_;
    bool takes_plain_ = false;
    bool takes_updates_ = false;
    bool is_heeded_ = false;

    // Of the threads that it looks from.
    size_t warp_ = 0;
    uint32_t lanes_ = 0;
    const Strand* strand_ = nullptr;
    Mark of_warp_{};
};

}  // namespace assay::model::hazards
