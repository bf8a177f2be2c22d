#pragma once

#include <map>
#include <unordered_map>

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
    void pass_through(std::span<const Touch> touches, bool has_changed_memory);

    /// For a step with plain accesses.
    void note_plain_accesses(std::span<const Touch> touches);

private:
    /// A lock that a thread has taken. If it went on without acquiring, it is ordered after the last holder only by
    /// having come first. So it must not pass for ordered before the next.
    struct HeldLock {
        uint64_t address = 0;
        std::optional<Scope> acquired;
        bool has_entered = false;
    };

    using NearKey = std::tuple<Space, uint64_t, Scope, size_t>;  // With the group or cluster, in the batch.

    [[nodiscard]] NearKey key_of(const Touch& touch, Scope scope) const;
    [[nodiscard]] const Facts* find_flag(const Touch& touch, Scope scope) const;
    void hear(const Touch& touch, uint32_t lanes);
    void publish(const Touch& touch, uint32_t lanes);
    std::optional<Scope> follow_lock(const Touch& touch);
    void fence_proxy(size_t warp, Strand& strand) const;

    Context& context_;
    std::map<NearKey, Facts> near_flags_;
    std::unordered_map<size_t, HeldLock> locks_;  // By lane.
};

}  // namespace assay::model::hazards
