#pragma once

#include <array>

#include "model/hazards/marks.hpp"

namespace assay::model::hazards {

/// How one strand's access, at one time, changes the marks of a place. It only takes what plainly races with nothing.
struct MarkRule {
    /// After false the pair is as it was, and the access must be taken as a run. `follows(mark)` is asked where the
    /// times here do not tell.
    template <typename Follows>
    bool add(MarkPair& pair, Mark own, const Follows& follows) const {
        if (may_forget && !pair.second.empty() && is_enough(pair, own)) {
            return true;
        }
        const Fate of_first = fate_of(pair.first, own, follows);
        const Fate of_second = fate_of(pair.second, own, follows);
        if (of_first == Fate::goes && of_second == Fate::goes) {
            pair = {own, {}};
            return true;
        }
        const bool is_crowded = of_first == Fate::stays && of_second == Fate::stays;
        if (of_first == Fate::may_race || of_second == Fate::may_race ||
            (is_crowded && !(may_forget && (own.access() == Access::write || are_alike(pair, own))))) {
            return false;
        }
        // Where one must go, that of the farther thread stays.
        const bool keeps_second =
            is_crowded ? pair.second.distance_to(own) > pair.first.distance_to(own) : of_first == Fate::goes;
        pair = {keeps_second ? pair.second : pair.first, own};
        return true;
    }

    // These are by `Mark::distance_to`.
    std::array<Time, 3> known{};    ///< The strand follows all up to then.
    std::array<Time, 3> settled{};  ///< So does every access that is still to come.

    unsigned enough_distance = 2;  ///< The greatest that there is between those who can reach the place.
    bool knows_of_others = false;
    bool may_forget = false;  ///< A third reader or updater is left out, or takes the place of another.
    bool is_heeded =
        false;  ///< It is an atomic whose outcome is used, which must be known as it is ordered after them.
    bool joins_lanes = false;  ///< One lane of a step stands for all of its warp.

private:
    enum class Fate : uint8_t { goes, stays, may_race };

    static bool are_alike(MarkPair pair, Mark own) {
        return pair.first.access() == own.access() && pair.second.access() == own.access();
    }

    /// A store does not stand in for a read or an update, as another store of the same bytes would race only with
    /// those.
    template <typename Follows>
    [[nodiscard]] Fate fate_of(Mark earlier, Mark own, const Follows& follows) const {
        if (earlier.empty()) {
            return Fate::goes;
        }
        const unsigned distance = earlier.distance_to(own);
        if (earlier.time() <= settled[distance]) {
            return Fate::goes;
        }
        const bool writes = own.access() == Access::write;
        const bool is_alike = earlier.access() == own.access();
        if (earlier.time() <= known[distance] || earlier.has_thread_of(own)) {
            return is_alike ? Fate::goes : Fate::stays;
        }
        if (distance == 0 && earlier.time() == own.time() && joins_lanes && !writes && !is_heeded) {
            return Fate::goes;
        }
        if ((distance == 0 || knows_of_others) && follows(earlier)) {
            return is_alike ? Fate::goes : Fate::stays;
        }
        return !writes && is_alike ? Fate::stays : Fate::may_race;
    }

    /// Whether all that races with the new one races with one of the two, short of a barrier that only some threads
    /// meet.
    [[nodiscard]] bool is_enough(MarkPair pair, Mark own) const {
        return pair.first.time() > settled[pair.first.distance_to(own)] && are_alike(pair, own) &&
               pair.first.distance_to(pair.second) >= enough_distance && !knows_of_others && !is_heeded;
    }
};

}  // namespace assay::model::hazards
