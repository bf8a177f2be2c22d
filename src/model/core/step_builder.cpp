#include "model/core/step_builder.hpp"

#include <utility>

namespace assay::model {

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
        const auto narrow = [](uint32_t* masks, size_t warps, const uint32_t* holds, uint32_t flipped) {
            for (size_t warp = 0; warp < warps; ++warp, holds += warp_size) {
                uint32_t bits = 0;
                for (uint32_t lane = 0; lane < warp_size; ++lane) {
                    bits |= holds[lane] << lane;
                }
                masks[warp] &= bits ^ flipped;
            }
        };
        batch.spell_out(predicate.slot());
        vectorised(narrow, mask.data(), mask.size(), batch[predicate], is_inverted ? whole_warp : 0);
    };
}

void StepBuilder::meet(Step::Flow flow, Action exchange) {
    finish();
    step_.flow = flow;
    step_.on_arrival = std::exchange(step_.actions, {});
    step_.exchange = std::move(exchange);
}

void StepBuilder::finish() {
    for (Action& write : std::exchange(writes_, {})) {
        add(std::move(write));
    }
}

}  // namespace assay::model
