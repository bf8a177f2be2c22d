#include "model/nvidia/special_registers.hpp"

#include <array>

#include "model/core/batch.hpp"
#include "support/bits.hpp"

namespace assay::model::nvidia {
namespace {

uint32_t side_of(Dim3 size, size_t axis) {
    return std::array{size.x, size.y, size.z}[axis];
}

template <typename Value>
void set_each_lane(Batch& batch, Word lanes, const Value& value) {
    batch.will_write(lanes.slot(), false);
    for (size_t lane = 0; lane < batch.lanes(); ++lane) {
        batch[lanes][lane] = value(lane);
    }
}

void set_index(Batch& batch, bool of_thread, size_t axis, Word lanes) {
    const LaunchState& launch = batch.launch();
    const Dim3 size = of_thread ? launch.group : launch.grid;
    if (side_of(size, axis) == 1) {
        batch.set_linear(lanes.slot(), {});
    } else if (side_of(size, axis) == size.count()) {
        batch.set_linear(lanes.slot(), of_thread ? Linear{0, 1, 0} : Linear{batch.first_group(), 0, 1});
    } else {
        set_each_lane(batch, lanes, [&, width = batch.lanes_per_group()](size_t lane) {
            return (of_thread ? coordinates(lane % width, size)
                              : launch.place_of(batch.first_group() + lane / width))[axis];
        });
    }
}

uint64_t of_lane(SpecialRegister which, unsigned lane) {
    switch (which) {
        case SpecialRegister::own_lane: return uint64_t{1} << lane;
        case SpecialRegister::lanes_below: return low_bits(lane);
        case SpecialRegister::lanes_up_to: return low_bits(lane + 1);
        case SpecialRegister::lanes_from: return ~low_bits(lane);
        case SpecialRegister::lanes_above: return ~low_bits(lane + 1);
        default: return lane;
    }
}

}  // namespace

Action special_register_setter(SpecialRegister which, size_t axis, Word lanes) {
    return [=](Batch& batch) {
        const LaunchState& launch = batch.launch();
        switch (which) {
            case SpecialRegister::thread_index: return set_index(batch, true, axis, lanes);
            case SpecialRegister::group_index: return set_index(batch, false, axis, lanes);
            case SpecialRegister::group_size: return batch.set_linear(lanes.slot(), {side_of(launch.group, axis)});
            case SpecialRegister::grid_size: return batch.set_linear(lanes.slot(), {side_of(launch.grid, axis)});
            case SpecialRegister::dynamic_shared_bytes:
                return batch.set_linear(lanes.slot(), {launch.dynamic_shared_bytes});
            default:
                set_each_lane(batch, lanes,
                              [&](size_t lane) { return static_cast<uint32_t>(of_lane(which, lane % warp_size)); });
        }
    };
}

}  // namespace assay::model::nvidia
