#pragma once

// What the parts of the checker share.

#include <set>
#include <unordered_map>

#include "model/hazards/findings.hpp"
#include "model/hazards/shadow.hpp"
#include "model/hazards/threads.hpp"

namespace assay::model::hazards {

/// Of one launch, for all of its batches.
struct LaunchContext {
    const Explanation& code;
    const Timeline::Moment& moment;
    Shadow& shadow;
    Findings& findings;
    bool shows_stores = false;  ///< What it stores to global memory is its answer.

    /// Held through each step that may pass knowledge between batches. It guards the flags.
    std::mutex flags_mutex;
    std::unordered_map<uint64_t, Facts> flags;  ///< By address, what was released there to the whole device.

    /// Commands on other streams that it has heard from through a flag.
    std::mutex peers_mutex;
    std::set<uint32_t> peers;
};

/// Of one batch.
struct Context {
    explicit Context(LaunchContext& of_launch) : launch(of_launch) {}

    [[nodiscard]] Batch& batch() const { return *current; }
    [[nodiscard]] const Meaning& meaning() const { return launch.code.meanings[step]; }
    [[nodiscard]] bool is_strict() const { return launch.code.rules == Explanation::Rules::strict; }

    [[nodiscard]] Deed deed_of(size_t warp, uint32_t lanes, Deed::Verb verb = Deed::Verb::uses) const {
        return {verb, step, threads.subject_of(warp), lanes & (0 - lanes)};
    }

    [[nodiscard]] Deed deed_of(const Touch& touch) const {
        Deed deed =
            deed_of(touch.lane / warp_size, 1U << touch.lane % warp_size, static_cast<Deed::Verb>(touch.access));
        deed.space = touch.space;
        deed.address = touch.address;
        return deed;
    }

    LaunchContext& launch;
    Batch* current = nullptr;
    uint32_t step = 0;
    Threads threads;

    /// By group, once any has taken a lock: when it last read what another warp wrote.
    std::vector<Time> last_contacts;
};

/// Calls `visit(warp, its lanes)` for each warp that has any.
template <typename Visit>
void for_each_warp_in(const LaneMask& mask, const Visit& visit) {
    for (size_t warp = 0; warp < mask.size(); ++warp) {
        if (mask[warp] != 0) {
            visit(warp, mask[warp]);
        }
    }
}

}  // namespace assay::model::hazards
