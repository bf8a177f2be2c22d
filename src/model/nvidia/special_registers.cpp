#include "model/nvidia/special_registers.hpp"

#include <array>

#include <algorithm>
#include <optional>
#include "model/core/batch.hpp"
#include "model/nvidia/hopper.hpp"
#include "support/bits.hpp"

namespace assay::model::nvidia {
namespace {

uint32_t side_of(Dim3 size, size_t axis) {
    return std::array{size.x, size.y, size.z}[axis];
}

/// Copies the first `count` lanes over the rest.
void repeat_first_lanes(Batch& batch, Word lanes, size_t count) {
    for (size_t first = count; first < batch.lanes(); first += count) {
        std::copy_n(batch[lanes], count, batch[lanes] + first);
    }
}

void set_thread_index(Batch& batch, size_t axis, Word lanes) {
    const Dim3 size = batch.launch().group;
    const uint32_t side = side_of(size, axis);
    if (side == 1 || side == size.count()) {
        return batch.set_linear(lanes.slot(), {.per_thread = side == 1 ? 0U : 1U});
    }
    batch.will_write(lanes.slot(), false);
    const uint32_t alike = std::array{1U, size.x, size.x * size.y}[axis];
    uint32_t* const indices = batch[lanes];
    for (uint32_t lane = 0, index = 0, left = alike; lane < batch.lanes_per_group(); ++lane) {
        indices[lane] = index;
        if (--left == 0) {
            left = alike;
            index = index + 1 == side ? 0 : index + 1;
        }
    }
    repeat_first_lanes(batch, lanes, batch.lanes_per_group());
}

template <typename Value>
void set_each_group(Batch& batch, Word lanes, const Value& value) {
    batch.will_write(lanes.slot(), false);
    for (size_t group = 0; group < batch.groups(); ++group) {
        std::fill_n(batch[lanes] + group * batch.lanes_per_group(), batch.lanes_per_group(),
                    static_cast<uint32_t>(value(batch.first_group() + group)));
    }
}

void set_group_index(Batch& batch, size_t axis, Word lanes) {
    const LaunchState& launch = batch.launch();
    const uint32_t side = side_of(launch.grid, axis);
    if (side == 1 || side == launch.grid.count()) {
        return batch.set_linear(lanes.slot(), side == 1 ? Linear{} : Linear{batch.first_group(), 0, 1});
    }
    const std::array<uint32_t, 3> first = launch.place_of(batch.first_group());
    if (launch.cluster().count() == 1 && uint64_t{first[0]} + batch.groups() <= launch.grid.x) {
        return batch.set_linear(lanes.slot(), {first.at(axis), 0, axis == 0 ? 1U : 0U});
    }
    set_each_group(batch, lanes, [&](uint64_t group) { return launch.place_of(group)[axis]; });
}

/// Nothing for one that may differ between the launch's threads.
std::optional<uint64_t> of_launch(SpecialRegister which, size_t axis, const LaunchState& launch) {
    using enum SpecialRegister;
    switch (which) {
        case group_size: return side_of(launch.group, axis);
        case grid_size: return side_of(launch.grid, axis);
        case clusters: return side_of(launch.grid, axis) / side_of(launch.cluster(), axis);
        case cluster_size: return side_of(launch.cluster(), axis);
        case groups_in_cluster: return launch.cluster().count();
        case has_clusters: return launch.grouping.cluster ? 1 : 0;
        case workspace_low: return bit_field(launch.workspace.base, 0, 32);
        case workspace_high: return launch.workspace.base >> 32;
        case dynamic_shared_bytes: return launch.dynamic_shared_bytes;
        case rounded_shared_bytes: return nvidia::allocated_shared_bytes(launch.shared_bytes) - first_shared_address;
        case needed_shared_bytes: return launch.shared_bytes + first_shared_address;
        case allocated_shared_bytes: return nvidia::allocated_shared_bytes(launch.shared_bytes);
        case rank_in_cluster:
        case index_in_cluster: return launch.cluster().count() == 1 ? std::optional(0) : std::nullopt;
        default: return std::nullopt;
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
        if (const std::optional<uint64_t> common = of_launch(which, axis, launch)) {
            return batch.set_linear(lanes.slot(), {*common});
        }
        const uint32_t side = side_of(launch.cluster(), axis);
        switch (which) {
            case SpecialRegister::thread_index: return set_thread_index(batch, axis, lanes);
            case SpecialRegister::group_index: return set_group_index(batch, axis, lanes);
            case SpecialRegister::cluster_index:
                return set_each_group(batch, lanes,
                                      [&](uint64_t group) { return launch.place_of(group)[axis] / side; });
            case SpecialRegister::index_in_cluster:
                return set_each_group(batch, lanes,
                                      [&](uint64_t group) { return launch.place_of(group)[axis] % side; });
            case SpecialRegister::rank_in_cluster:
                return set_each_group(batch, lanes, [&](uint64_t group) { return group % launch.cluster().count(); });
            default:
                batch.will_write(lanes.slot(), false);
                for (unsigned lane = 0; lane < warp_size; ++lane) {
                    batch[lanes][lane] = static_cast<uint32_t>(of_lane(which, lane));
                }
                repeat_first_lanes(batch, lanes, warp_size);
        }
    };
}

WideTerm read_clock(StepBuilder& builder, TimeUnit unit) {
    const WideTerm time = builder.temporary<uint64_t>();
    builder.add([time, scale = unit == TimeUnit::cycles ? Clock::cycles_per_nanosecond : 1](Batch& batch) {
        std::fill_n(batch[time] + batch.first_lane(), batch.lane_count(), batch.clock().read_nanoseconds() * scale);
    });
    return time;
}

void add_sleep(StepBuilder& builder, Word nanoseconds) {
    builder.add([nanoseconds](Batch& batch) {
        constexpr uint32_t longest_sleep = 1'000'000;
        uint32_t longest = 0;
        batch.for_each_warp([&](size_t first, uint32_t lanes) {
            longest = std::max(longest, batch[nanoseconds][first + std::countr_zero(lanes)]);
        });
        batch.clock().sleep(std::min(longest, longest_sleep));
    });
}

}  // namespace assay::model::nvidia
