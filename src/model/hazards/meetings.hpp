#pragma once

#include <map>
#include <unordered_map>

#include "model/hazards/context.hpp"

namespace assay::model::hazards {

/// Passes knowledge through the barriers of groups and clusters, and through mbarriers.
class Meetings {
public:
    explicit Meetings(Context& context) : context_(context) {}

    void start();

    /// The lanes have come to the current step, which is a numbered barrier.
    void note_waiting(size_t warp, uint32_t lanes);

    void arrive(size_t warp, uint32_t number);
    void end_barrier(size_t group, uint32_t number, std::span<const size_t> waiting_warps);

    /// In place of those, where every thread of the batch comes to one barrier at once.
    void pass_common_barrier();

    void arrive_in_cluster(size_t warp, uint32_t lanes);
    void leave_cluster_wait(size_t warp, uint32_t lanes);

    /// The agent of the copies that tell that mbarrier.
    Agent agent_of(const std::byte* mbarrier);

    /// Of the current step.
    void use_mbarriers(std::span<const Touch> touches);

private:
    struct Arrival {
        size_t warp = 0;
        Summary summary;  // If it goes on at once.
    };

    struct Waiter {
        uint32_t step = 0;
        uint32_t lanes = 0;
        bool expects_all = true;
    };

    struct Mbarrier {
        Agent agent = Agent::delivery;
        Facts of_this_phase;
        Facts of_past_phases;
    };

    /// Each thread's arrivals count up, so one that is quick may already be at the next.
    struct ClusterPhases {
        std::array<Facts, 2> by_parity;
    };

    void require_aligned(std::span<const size_t> warps);
    Mbarrier& mbarrier_at(const std::byte* cell);
    void tell(Mbarrier& barrier, const Touch& touch, uint32_t lanes);
    void offer(size_t warp, uint32_t lanes, Facts& to) const;
    void accept(Strand& strand, const Facts& facts) const;
    Facts& cluster_phase(size_t warp, uint32_t lanes);

    Context& context_;
    std::vector<std::vector<Arrival>> arrivals_;  // By group and barrier.
    std::vector<Waiter> waiters_;                 // By warp.
    std::vector<ClusterPhases> clusters_;
    std::unordered_map<const std::byte*, Mbarrier> mbarriers_;
};

}  // namespace assay::model::hazards
