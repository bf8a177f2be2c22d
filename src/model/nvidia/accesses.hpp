#pragma once

// Loads, stores and atomics. Each lane has an address of its own.

#include <vector>

#include "model/core/warp_access.hpp"
#include "number/operations/updates.hpp"

namespace assay::model::nvidia {

/// Neighbouring elements, which are aligned to the size of them all.
struct Transfer {
    Space space = Space::generic;
    Access access = Access::read;
    size_t element_bytes = 4;
    bool is_strong = false;  ///< Groups talk to each other through it while they run.
};

/// `data` has a slot for each element, which a load fills. It is wide just if that has 8 bytes.
void add_transfer(StepBuilder& builder, Transfer transfer, const LaneAddresses& addresses,
                  const std::vector<Slot>& data);

/// `size` bytes from global to shared memory, at once. Those past `source_size` are zero.
void add_copy_to_shared(StepBuilder& builder, uint64_t size, const LaneAddresses& to, const LaneAddresses& from,
                        Word source_size);

struct Atomic {
    Space space = Space::generic;
    op::Update update = op::Update::add;
    ValueType type = ValueType::u32;  ///< Of a cell, which may pack two elements.
    bool gives_old_values = true;
};

/// Updates neighbouring cells, one for each of `operands`, and returns their old values.
std::vector<Wide> add_atomic(StepBuilder& builder, Atomic atomic, const LaneAddresses& addresses,
                             const std::vector<Wide>& operands, Wide second_operand);

}  // namespace assay::model::nvidia
