#include "model/nvidia/cluster.hpp"

#include "model/nvidia/hopper.hpp"
#include "support/fail.hpp"

namespace assay::model::nvidia {

void arrive_in_cluster(StepBuilder& builder) {
    const Word arrivals = builder.slots().cluster_counts().arrivals;
    builder.write_slot<uint32_t>(arrivals, each([](uint32_t count) { return count + 1; }, builder.read_slot(arrivals)));
}

void await_cluster(StepBuilder& builder) {
    const WordTerm arrivals = builder.read_slot(builder.slots().cluster_counts().arrivals);
    const WordTerm awaited = builder.read_slot(builder.slots().cluster_counts().awaited);
    builder.add([=](Batch& batch) {
        batch.for_each_lane([&](size_t lane) {
            if (batch[awaited][lane] == batch[arrivals][lane]) {
                fault("deadlock: {} waits for its cluster, and has not arrived itself", batch.describe(lane));
            }
        });
    });
    builder.write_slot<uint32_t>(awaited, arrivals);
    builder.meet(Step::Flow::cluster, [](Batch& batch) {
        batch.for_each_warp([&](size_t first, uint32_t /*lanes*/) {
            batch.memory().visits().note_synchronisation(first / batch.lanes_per_group());
        });
    });
}

bool is_of_another_group(Batch& batch, size_t lane, uint64_t generic_address) {
    const uint64_t own_start = memory_rules.window(Space::shared) + batch.memory().own_shared_address(lane, 0);
    return memory_rules.space_at(generic_address) == Space::shared &&
           (generic_address - own_start) >> memory_rules.rank_bit != 0;
}

WordTerm is_in_space(StepBuilder& builder, Space space, Wide address) {
    const WordTerm holds = builder.temporary();
    builder.add([=](Batch& batch) {
        batch.for_each_lane([&](size_t lane) {
            const uint64_t where = batch[address][lane];
            const bool is_in_window = memory_rules.space_at(where) == (space == Space::cluster ? Space::shared : space);
            batch[holds][lane] =
                is_in_window && (space != Space::shared || !is_of_another_group(batch, lane, where)) ? 1 : 0;
        });
    });
    return holds;
}

}  // namespace assay::model::nvidia
