#pragma once

#include <array>
#include <functional>
#include <memory>

#include "model/hazards/explanation.hpp"

namespace assay::model::hazards {

/// A batch counts the steps that reach memory, from 1. Times of different batches cannot be compared.
using Time = uint32_t;
using LaneTimes = std::array<Time, warp_size>;

/// `time` for those lanes, and 0 for the rest.
LaneTimes times_of(uint32_t lanes, Time time);

/// The lanes whose time is at least that.
uint32_t lanes_reaching(const LaneTimes& times, Time time);

void raise_to(LaneTimes& times, const LaneTimes& others);

/// One warp of the launch, or an agent that works for it.
struct Subject {
    static constexpr uint8_t whole_group = 32;

    uint32_t group = 0;
    Agent agent = Agent::thread;
    uint8_t warp = whole_group;  ///< In its group.

    bool operator==(const Subject&) const = default;
};

/// For any subjects, the time up to which their accesses are known to be over: a sparse vector clock. Copies share
/// their nodes, so passing one from group to group costs only the logarithm of its size. Threads may share the nodes.
class Facts {
public:
    [[nodiscard]] bool empty() const { return !root_; }
    [[nodiscard]] bool is_copy_of(const Facts& other) const { return root_ == other.root_; }

    /// Null if nothing is known of it.
    [[nodiscard]] const LaneTimes* find(Subject subject) const;

    void add(Subject subject, const LaneTimes& times);
    void add(const Facts& others);

    /// Of the groups from `first` and below `end`.
    void for_each(uint32_t first, uint32_t end, const std::function<void(Subject, const LaneTimes&)>& visit) const;

    struct Node;

private:
    std::shared_ptr<const Node> root_;
};

}  // namespace assay::model::hazards
