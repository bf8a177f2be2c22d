#include "model/special_registers.hpp"

#include <array>
#include <map>

#include "model/batch.hpp"
#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::model {
namespace {

uint32_t side(Dim3 size, size_t axis) {
    return std::array{size.x, size.y, size.z}[axis];
}

uint32_t coordinate(uint64_t index, Dim3 size, size_t axis) {
    return std::array{index, index / size.x, index / size.x / size.y}[axis] % side(size, axis);
}

template <typename Value>
void set_each_lane(Batch& batch, Word lanes, const Value& value) {
    batch.will_write(lanes.slot(), false);
    for (size_t lane = 0; lane < batch.lanes(); ++lane) {
        batch[lanes][lane] = value(lane);
    }
}

Action index_setter(bool of_thread, size_t axis, Word lanes) {
    return [=](Batch& batch) {
        const Dim3 size = of_thread ? batch.launch().group : batch.launch().grid;
        if (side(size, axis) == 1) {
            batch.set_linear(lanes.slot(), {});
        } else if (side(size, axis) == size.count()) {
            batch.set_linear(lanes.slot(), of_thread ? Linear{0, 1, 0} : Linear{batch.first_group(), 0, 1});
        } else {
            set_each_lane(batch, lanes, [&](size_t lane) {
                const size_t width = batch.lanes_per_group();
                return coordinate(of_thread ? lane % width : batch.first_group() + lane / width, size, axis);
            });
        }
    };
}

}  // namespace

Action special_register_setter(const std::string& name, Word lanes) {
    const size_t dot = name.find('.');
    const std::string_view stem = std::string_view(name).substr(0, dot);
    const size_t axis = dot + 2 == name.size() ? std::string_view("xyz").find(name.back()) : std::string_view::npos;
    if (axis != std::string_view::npos && (stem == "%tid" || stem == "%ctaid")) {
        return index_setter(stem == "%tid", axis, lanes);
    }
    if (axis != std::string_view::npos && (stem == "%ntid" || stem == "%nctaid")) {
        return [axis, lanes, of_group = stem == "%ntid"](Batch& batch) {
            batch.set_linear(lanes.slot(), {side(of_group ? batch.launch().group : batch.launch().grid, axis)});
        };
    }
    if (name == "%dynamic_smem_size") {
        return [lanes](Batch& batch) { batch.set_linear(lanes.slot(), {batch.launch().dynamic_shared_bytes}); };
    }
    static const std::map<std::string_view, uint64_t (*)(unsigned)> of_lane = {
        {"%laneid", [](unsigned lane) { return uint64_t{lane}; }},
        {"%lanemask_eq", [](unsigned lane) { return uint64_t{1} << lane; }},
        {"%lanemask_lt", [](unsigned lane) { return low_bits(lane); }},
        {"%lanemask_le", [](unsigned lane) { return low_bits(lane + 1); }},
        {"%lanemask_ge", [](unsigned lane) { return ~low_bits(lane); }},
        {"%lanemask_gt", [](unsigned lane) { return ~low_bits(lane + 1); }},
    };
    const auto found = of_lane.find(name);
    if (found == of_lane.end()) {
        unsupported("the model has no special register {}; run it on a GPU with -d cuda", in_quotes(name));
    }
    return [lanes, value = found->second](Batch& batch) {
        set_each_lane(batch, lanes, [&](size_t lane) { return static_cast<uint32_t>(value(lane % warp_size)); });
    };
}

}  // namespace assay::model
