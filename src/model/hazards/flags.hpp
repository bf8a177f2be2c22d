#pragma once

#include <map>
#include <vector>

#include "model/hazards/context.hpp"

namespace assay::model::hazards {

/// Passes knowledge through fences, and through the strong accesses between them.
class Flags {
public:
    explicit Flags(Context& context) : context_(context) {}

    void start();

    /// Of the current step.
    void fence(size_t warp, uint32_t lanes);

    /// For a step with strong accesses, once they are recorded. An update that changes nothing can tell no one
    /// anything.
    void pass_through(Touches& listed, bool has_changed_memory);

    /// For a step with plain accesses.
    void note_plain_accesses(Touches& listed);

private:
    /// A lock that a thread has taken. Who gets one first is luck, so it orders no more than it would the other way
    /// round.
    struct HeldLock {
        uint64_t address = 0;
        std::optional<Scope> acquired;
        bool has_entered = false;
        Time since = 0;
        Facts known_before;
    };

    using NearKey = std::tuple<Space, uint64_t, Scope, size_t>;  // With the group or cluster, in the batch.

    [[nodiscard]] NearKey key_of(const Touch& touch, Scope scope) const;
    [[nodiscard]] const Facts* find_flag(const Touch& touch, Scope scope) const;
    [[nodiscard]] bool are_idle_in_shared() const;
    void hear(const Touch& touch, uint32_t lanes);
    void publish(const Touch& touch, uint32_t lanes, std::optional<Scope> most);
    std::optional<Scope> follow_locks(const Touch& touch, uint32_t lanes);
    void forget_if_unused(const HeldLock& lock, size_t lane);
    void fence_proxy(size_t warp, uint32_t lanes, Strand& strand) const;

    Context& context_;
    std::map<NearKey, Facts> near_flags_;
    std::vector<HeldLock> locks_;                        // By lane, once any is taken.
    std::vector<std::pair<size_t, HeldLock>> unlocked_;  // In this step, with their lanes.
};

}  // namespace assay::model::hazards
