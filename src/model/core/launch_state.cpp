#include "model/core/launch_state.hpp"

namespace assay::model {

std::array<uint32_t, 3> LaunchState::place_of(uint64_t group_number) const {
    const Dim3 cluster = this->cluster();
    if (cluster.count() == 1) {
        return coordinates(group_number, grid);
    }
    const auto outer =
        coordinates(group_number / cluster.count(), {grid.x / cluster.x, grid.y / cluster.y, grid.z / cluster.z});
    const auto inner = coordinates(group_number % cluster.count(), cluster);
    return {outer[0] * cluster.x + inner[0], outer[1] * cluster.y + inner[1], outer[2] * cluster.z + inner[2]};
}

}  // namespace assay::model
