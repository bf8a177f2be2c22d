#pragma once

#include <vector>

#include "model/hazards/context.hpp"

namespace assay::model::hazards {

/// The work that each warp has started and not yet waited for, and the registers that this may still be at.
class Waits {
public:
    explicit Waits(Context& context) : context_(context) {}

    void start();

    // Each is for the current step.
    void wait(size_t warp, uint32_t lanes);
    void check_registers(size_t warp, uint32_t lanes);
    void take_tickets(size_t warp, uint32_t lanes);

private:
    struct Pending {
        const Ticket* ticket = nullptr;
        uint32_t step = 0;
        uint32_t lanes = 0;
        Time time = 0;
    };

    void wait_on(const Wait& wait, size_t warp, uint32_t lanes);
    void learn(Agent agent, Time time, size_t warp, uint32_t lanes);
    [[nodiscard]] bool clashes_with(const Ticket& ticket) const;

    Context& context_;
    std::vector<std::vector<Pending>> pending_;  // By warp, oldest first.
};

}  // namespace assay::model::hazards
