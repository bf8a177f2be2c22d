#pragma once

#include "model/core/batch.hpp"

namespace assay::model {

/// The barriers of a batch's groups and clusters. Like the chip's, the numbered ones count whole warps.
class Barriers {
public:
    explicit Barriers(Batch& batch) : batch_(batch) {}

    void reset() {
        barriers_.clear();
        is_counted_.clear();
        begun_ = 0;
    }

    /// Whether none has had only some of its arrivals.
    [[nodiscard]] bool are_idle() const { return begun_ == 0; }

    /// Of the lanes `arrived`, whose operands are in the mailboxes, those that may go on. It sets their results.
    LaneMask release(const LaneMask& arrived, const LaneMask& alive);

    /// The same for lanes that wait for their cluster.
    [[nodiscard]] LaneMask release_clusters(const LaneMask& arrived, const LaneMask& alive) const;

private:
    static constexpr uint32_t barriers_per_group = 16;

    struct Barrier {
        uint32_t expected_warps = 0;  // 0 for all that are alive
        uint32_t arrived_warps = 0;
        uint32_t votes_for = 0;
        uint32_t votes_against = 0;
        std::vector<size_t> waiting_warps;
    };

    /// What a warp asks of a barrier.
    struct Arrival {
        uint32_t number = 0;
        uint32_t threads = 0;
        uint32_t votes_for = 0;
        bool waits = true;
    };

    /// Nothing if the warp is split between barriers, and so reaches neither.
    [[nodiscard]] std::optional<Arrival> arrival_of(size_t warp, uint32_t lanes) const;
    void count(size_t warp, const LaneMask& alive, LaneMask& released);
    void complete_if_full(size_t index, const LaneMask& alive, LaneMask& released);

    Batch& batch_;
    std::vector<Barrier> barriers_;
    std::vector<bool> is_counted_;
    size_t begun_ = 0;
};

}  // namespace assay::model
