#include "model/core/launch_state.hpp"

#include "runtime/launch.hpp"
#include "support/interrupt.hpp"

namespace assay::model {

std::array<uint32_t, 3> LaunchState::place_of(uint64_t group_number) const {
    const Dim3 cluster = grouping.cluster;
    if (cluster.count() == 1) {
        return coordinates(group_number, grid);
    }
    const auto outer =
        coordinates(group_number / cluster.count(), {grid.x / cluster.x, grid.y / cluster.y, grid.z / cluster.z});
    const auto inner = coordinates(group_number % cluster.count(), cluster);
    return {outer[0] * cluster.x + inner[0], outer[1] * cluster.y + inner[1], outer[2] * cluster.z + inner[2]};
}

void LaunchState::check_time(int line) const {
    check_interrupt();
    if (std::chrono::steady_clock::now() - start > timeout) {
        throw_timeout(timeout, line);
    }
}

}  // namespace assay::model
