#pragma once

#include <algorithm>

#include "model/hazards/marks.hpp"
#include "model/hazards/runs.hpp"

namespace assay::model::hazards {

/// The quick way for the touches of the current step that have few neighbours in their line. It only takes those that
/// plainly race with nothing.
class Marker {
public:
    explicit Marker(const Context& context) : context_(context) {}

    /// Call it for each step, once its time has begun.
    void begin_step();

    [[nodiscard]] bool is_for(const Touch& touch, uint64_t position) const {
        const bool is_allowed = touch.access == Access::update ? takes_updates_ : takes_plain_;
        return is_allowed && touch.role == Touch::Role::data && (touch.bytes | position) % word_bytes == 0;
    }

    /// For a touch that it is for, within one line. The position counts from the first line of the marks. If it
    /// may forget, a third reader or updater of a word is left out or takes the place of another. After false, the
    /// touch must be taken as a run.
    bool mark(const Touch& touch, size_t position, Marks& marks, LineHistory history, bool may_forget) {
        look_from(touch.lane / warp_size, 1U << touch.lane % warp_size);
        enough_distance_ = touch.space == Space::shared ? 1 : 2;
        const auto has_any = [](Records* records) { return records != nullptr && !records->all().empty(); };
        if ((has_any(history.writes) || (touch.access != Access::read && has_any(history.reads))) &&
            may_race_with(history, bytes_from(position % line_bytes, touch.bytes), touch.access)) {
            return false;
        }
        const Mark own = of_warp_.with(touch.access, touch.lane % warp_size);
        for (size_t word = position / word_bytes; word < (position + touch.bytes) / word_bytes; ++word) {
            if (!mark_word(own, word, marks, may_forget)) {
                return false;
            }
        }
        return true;
    }

    /// Makes records of the marks that the run may have anything to do with.
    void hand_over(const Run& run, Marks& marks, size_t line, LineHistory history);

private:
    enum class Fate : uint8_t { goes, stays, may_race };

    /// The lanes must be of one strand.
    void look_from(size_t warp, uint32_t lanes) {
        lanes_ = lanes;
        if (warp != warp_ || (strand_->lanes & lanes) == 0) {
            change_strand(warp);
        }
    }

    void change_strand(size_t warp);
    [[nodiscard]] bool follows(Subject subject, uint32_t lanes, Time time) const;
    [[nodiscard]] bool may_race_with(LineHistory history, Bytes bytes, Access access) const;

    [[nodiscard]] bool follows(Mark mark) const {
        const unsigned distance = mark.distance_to(of_warp_);
        return mark.time() <= known_by_distance_[distance] ||
               ((distance == 0 || knows_of_others_) && follows(mark.subject(), mark.lanes(), mark.time()));
    }

    [[nodiscard]] Fate fate_of(const Mark* earlier, Access access) const {
        if (earlier == nullptr) {
            return Fate::goes;
        }
        const bool is_alike = earlier->access() == access;
        if (follows(*earlier)) {
            return access == Access::write || is_alike ? Fate::goes : Fate::stays;
        }
        return access != Access::write && is_alike ? Fate::stays : Fate::may_race;
    }

    /// Whether all that races with the new one races with one of the two, short of a barrier that only some threads
    /// meet. An atomic whose outcome is used must be known, as it is ordered after them.
    [[nodiscard]] bool is_enough(Mark first, Mark second, Mark own) const {
        const bool are_news = !knows_of_others_ && (enough_distance_ == 2 || first.time() > known_by_distance_[1]);
        return are_news && first.access() == own.access() && second.access() == own.access() &&
               first.distance_to(second) >= enough_distance_ && !(own.access() == Access::update && is_heeded_);
    }

    /// Where one must go, that of the farther thread stays.
    bool mark_word(Mark own, size_t word, Marks& marks, bool may_forget) const {
        const Mark* const first = marks.first_of(word);
        const Mark* const second = marks.second_of(word);
        if (may_forget && second != nullptr && is_enough(*first, *second, own)) {
            return true;
        }
        const Fate of_first = fate_of(first, own.access());
        const Fate of_second = fate_of(second, own.access());
        if (of_first == Fate::goes && of_second == Fate::goes) {
            marks.set(word, own);
            return true;
        }
        const bool is_crowded = of_first == Fate::stays && of_second == Fate::stays;
        if (of_first == Fate::may_race || of_second == Fate::may_race ||
            (is_crowded && !(may_forget && first->access() == own.access() && second->access() == own.access()))) {
            return false;
        }
        const bool keeps_second =
            is_crowded ? second->distance_to(own) > first->distance_to(own) : of_first == Fate::goes;
        marks.set(word, keeps_second ? *second : *first, own);
        return true;
    }

    const Context& context_;
    bool takes_plain_ = false;
    bool takes_updates_ = false;
    bool is_heeded_ = false;
    unsigned enough_distance_ = 0;

    // Of the threads that it looks from.
    size_t warp_ = 0;
    uint32_t lanes_ = 0;
    const Strand* strand_ = nullptr;
    Mark of_warp_{};
    std::array<Time, 3> known_by_distance_{};
    bool knows_of_others_ = false;
};

}  // namespace assay::model::hazards
