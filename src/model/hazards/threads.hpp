#pragma once

// What each thread of a batch knows to have happened before.

#include <algorithm>
#include <array>
#include <vector>

#include "model/core/batch.hpp"
#include "model/hazards/records.hpp"

namespace assay::model::hazards {

/// All that some threads knew at one time. The large part is kept apart from the small, as most are never passed on.
struct Summary {
    Facts of_others;
    Facts own;
    Time time = 0;

    [[nodiscard]] bool empty() const { return own.empty(); }

    void add(const Summary& other) {
        of_others.add(other.of_others);
        own.add(other.own);
        time = std::max(time, other.time);
    }

    void add_to(Facts& facts) const {
        facts.add(of_others);
        facts.add(own);
    }
};

/// What a barrier passes on. A GPU's fence is for the whole group once that has met, so the fences are among it.
struct Tidings {
    Facts known;
    std::array<Summary, scopes> released;  ///< What was known at the last fence of each scope or a wider one.
    std::array<Facts, scopes> heard;       ///< What strong reads brought, for a fence of that scope to acquire.

    void add(const Tidings& others);

    [[nodiscard]] bool empty() const {
        return known.empty() && released.front().empty() && std::ranges::all_of(heard, &Facts::empty);
    }
};

/// Threads of one warp that know the same. Each also knows its own past.
struct Strand {
    uint32_t lanes = 0;

    // Short for the most common facts.
    Time of_group = 0;
    Time of_warp = 0;
    bool knows_some_lanes = false;
    LaneTimes of_lanes{};

    Tidings tidings;
    Facts last_flag;  ///< What it last took in, which a thread that waits is offered again and again.
    bool has_acquired_it = false;
    bool has_heard_at_lock = false;  ///< What it has heard then counts only once it is acquired.

    /// If it `needs_fence`, it is only heard for now.
    void take_in(const Facts& facts, std::optional<Scope> needs_fence) {
        if (!facts.is_copy_of(last_flag) || (!needs_fence && !has_acquired_it)) {
            (needs_fence ? tidings.heard.at(static_cast<size_t>(*needs_fence)) : tidings.known).add(facts);
            last_flag = facts;
            has_acquired_it = !needs_fence;
        }
    }
};

/// Warps count within the batch.
class Threads {
public:
    void start(const Batch& batch);

    [[nodiscard]] Time now() const { return now_; }

    /// Before the accesses of a step are recorded.
    void tick();

    [[nodiscard]] size_t warps_per_group() const { return warps_per_group_; }
    [[nodiscard]] Subject subject_of(size_t warp, Agent agent = Agent::thread) const {
        return {warps_[warp].group, agent, warps_[warp].number};
    }
    [[nodiscard]] uint32_t alive(size_t warp) const { return warps_[warp].alive; }
    void note_exit(size_t warp, uint32_t lanes) { warps_[warp].alive &= ~lanes; }

    /// The first of those that has any of the lanes.
    [[nodiscard]] const Strand& strand_of(size_t warp, uint32_t lanes) const {
        const Strand* strand = warps_[warp].strands.data();
        while ((strand->lanes & lanes) == 0) {
            ++strand;
        }
        return *strand;
    }

    /// Where the warp's threads are one strand, and have met all of the group or some of it.
    void pass_barrier(size_t warp, const Tidings& tidings, bool is_of_whole_group);

    /// Calls `visit` with strands that have just those lanes between them.
    template <typename Visit>
    void for_each_strand(size_t warp, uint32_t lanes, const Visit& visit) {
        split(warp, lanes);
        for (Strand& strand : warps_[warp].strands) {
            if ((strand.lanes & lanes) != 0) {
                visit(strand);
            }
        }
    }

    /// The lanes come to know all that any of them has done or knows.
    const Strand& unite(size_t warp, uint32_t lanes) {
        Warp& own = warps_[warp];
        if (lanes == own.all && own.strands.size() == 1) {
            own.strands.front().of_warp = now_;
            return own.strands.front();
        }
        return unite_some(warp, lanes);
    }

    /// All that the strand knows, for other warps.
    [[nodiscard]] Summary summary(size_t warp, const Strand& strand) const;

    /// The subject's lanes whose accesses up to that time the strand knows to be over.
    [[nodiscard]] uint32_t lanes_known(size_t warp, const Strand& strand, Subject subject, Time time) const {
        const bool is_near = subject.group == warps_[warp].group && subject.agent == Agent::thread;
        const bool is_own = is_near && subject.warp == warps_[warp].number;
        if ((is_near && time <= strand.of_group) || (is_own && time <= strand.of_warp)) {
            return whole_warp;
        }
        const uint32_t own = is_own && strand.knows_some_lanes ? lanes_reaching(strand.of_lanes, time) : 0;
        return own | (strand.tidings.known.empty() ? 0 : recall(strand.tidings.known, subject, time));
    }

    [[nodiscard]] static uint32_t lanes_known(const Facts& facts, Subject subject, Time time);

private:
    struct Warp {
        uint32_t group = 0;  // In the launch.
        uint8_t number = 0;
        uint32_t all = 0;
        uint32_t alive = 0;
        std::vector<Strand> strands;  // They share out `all`.
        bool is_plain = false;        // It has one strand, with no more than times of its group and warp.
    };

    /// A pipeline asks the same few questions for line after line.
    struct Answer {
        Facts facts;
        Subject subject;
        Time time = 0;
        uint32_t lanes = 0;
    };

    /// As `lanes_known`, for facts that are not empty.
    [[nodiscard]] uint32_t recall(const Facts& facts, Subject subject, Time time) const {
        constexpr unsigned usual_warps = 8;
        Answer& answer = answers_[(time * usual_warps + subject.warp) % answers_.size()];
        if (answer.time != time || answer.subject != subject || !answer.facts.is_copy_of(facts)) {
            answer = {facts, subject, time, lanes_known(facts, subject, time)};
        }
        return answer.lanes;
    }

    void split(size_t warp, uint32_t lanes);
    Strand& unite_some(size_t warp, uint32_t lanes);

    std::vector<Warp> warps_;
    size_t warps_per_group_ = 1;
    Time now_ = 0;
    mutable std::array<Answer, 128> answers_;
};

}  // namespace assay::model::hazards
