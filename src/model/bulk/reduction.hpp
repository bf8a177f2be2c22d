#pragma once

#include <span>

#include "assay/value_type.hpp"
#include "model/core/batch.hpp"
#include "number/operations/updates.hpp"

namespace assay::model::bulk {

/// What a copy does to each element of its target, in place of overwriting it.
struct Reduction {
    op::Update update = op::Update::add;
    ValueType type = ValueType::u32;
    bool flushes = false;  ///< The subnormals of f32.
};

/// Throws the chip's fault for a reduction that it lacks.
void require_offered(Reduction reduction);

/// Each element is one atomic. `target` is what the batch reaches at `address`.
void reduce(Batch& batch, Reduction reduction, Space space, uint64_t address, std::byte* target,
            std::span<const std::byte> source);

}  // namespace assay::model::bulk
