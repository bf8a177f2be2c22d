#include "model/core/step_builder.hpp"

#include <algorithm>
#include <utility>

namespace assay::model {

void keep_lanes_where(Batch& batch, Word predicate, bool is_inverted, LaneMask& mask) {
    const auto narrow = [](uint32_t* masks, size_t warps, const uint32_t* holds, uint32_t flipped) {
        for (size_t warp = 0; warp < warps; ++warp, holds += warp_size) {
            if (masks[warp] == 0) {
                continue;
            }
            uint32_t failing = 0;
            ASSAY_LANES_OF_A_WARP
            for (unsigned lane = 0; lane < warp_size; ++lane) {
                failing |= lane_bits[lane] & (holds[lane] == 0 ? UINT32_MAX : 0);
            }
            masks[warp] &= ~failing ^ flipped;
        }
    };
    if (!batch.is_uniform(predicate.slot())) {
        batch.spell_out(predicate.slot());
        vectorised(narrow, mask.data(), mask.size(), batch[predicate], is_inverted ? whole_warp : 0);
    } else if ((static_cast<uint32_t>(batch.linear(predicate.slot())->base) != 0) == is_inverted) {
        std::ranges::fill(mask, 0);
    }
}

void StepBuilder::round_last_action(Rounding rounding) {
    if (rounding == Rounding::nearest_even) {
        return;
    }
    step_.actions.back() = [rounding, action = std::move(step_.actions.back())](Batch& batch) {
        const HostRounding scope(rounding);
        action(batch);
    };
}

void StepBuilder::guard(Word predicate, bool is_inverted) {
    step_.reads.push_back(predicate.slot());
    step_.guard = [predicate, is_inverted](Batch& batch, LaneMask& mask) {
        keep_lanes_where(batch, predicate, is_inverted, mask);
    };
}

void StepBuilder::meet(Step::Flow flow, Action exchange) {
    finish();
    step_.flow = flow;
    step_.on_arrival = std::exchange(step_.actions, {});
    step_.exchange = std::move(exchange);
}

void StepBuilder::finish() {
    const std::vector<Write> writes = std::exchange(writes_, {});
    for (auto write = writes.begin(); write != writes.end(); ++write) {
        const auto has_same_source = [&](const Write& other) { return other.from.index == write->from.index; };
        const bool may_take =
            slots_.is_temporary(write->from) && std::none_of(write + 1, writes.end(), has_same_source);
        with_lane_type(write->to.is_wide ? ValueType::b64 : ValueType::b32, [&]<typename Value>(Value) {
            step_.actions.emplace_back([own = *write, may_take](Batch& batch) {
                batch.commit<Value>({own.to.index}, {own.from.index}, own.kept_bits, may_take);
            });
        });
    }
    step_.has_only_loops = !has_other_actions_ && step_.flow == Step::Flow::next;
}

}  // namespace assay::model
