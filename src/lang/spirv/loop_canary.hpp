#pragma once

// lavapipe ends every loop of a thread once they have made 65,535 rounds in all, and says nothing. From then on each
// loop runs once. So a short loop after the kernel shows whether it happened.

#include "lang/spirv/words.hpp"

namespace assay::spirv {

/// In memory that the device reaches by address. The counts are there so that no compiler knows them.
struct LoopCanary {
    uint32_t rounds = 8;  ///< With two, a compiler that peels a round off would hide the cut.
    uint32_t expected_rounds = 8;
    uint32_t was_cut_short = 0;
};

/// The module with that loop after each kernel. One that has no loop stays as it is.
Words with_loop_canary(const Words& words, uint64_t canary_address);

}  // namespace assay::spirv
