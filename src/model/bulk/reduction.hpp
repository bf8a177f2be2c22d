#pragma once

#include <span>

#include "assay/value_type.hpp"
#include "model/core/batch.hpp"
#include "number/operations/updates.hpp"

namespace assay::model::bulk {

/// What a copy does to each element of global memory, in place of overwriting it.
struct Reduction {
    op::Update update = op::Update::add;
    ValueType type = ValueType::u32;
};

/// Each element is one atomic. `target` is what the batch reaches at `address`. It refuses floats whose result the
/// manual leaves open.
void reduce(Batch& batch, Reduction reduction, uint64_t address, std::byte* target, std::span<const std::byte> source);

}  // namespace assay::model::bulk
