#pragma once

// Groups take turns for what depends on their order, unless an early one is seen to wait for a late one. A wait that
// writes in each round is never seen, such as Triton's for a lock, which hands each answer on through shared memory.

#include <span>

#include "lang/sass/instruction.hpp"
#include "model/core/program.hpp"

namespace assay::model::sm90 {

/// Whether some loop both reads other groups' atomics and stores. Step i is that of instruction i.
bool may_wait_unseen(std::span<const sass::Instruction> instructions, std::span<const Step> steps);

}  // namespace assay::model::sm90
