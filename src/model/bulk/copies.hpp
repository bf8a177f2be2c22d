#pragma once

// Copies of many bytes between global and shared memory, which one thread asks for. They finish at once.

#include <optional>
#include <span>

#include "model/bulk/reduction.hpp"

namespace assay::model::bulk {

/// A run of bytes. The addresses and the size are multiples of 16.
struct Run {
    uint64_t global = 0;
    uint64_t shared = 0;
    uint32_t bytes = 0;
};

void load_run(Batch& batch, size_t lane, Run run);
void store_run(Batch& batch, size_t lane, Run run, std::optional<Reduction> reduction);

/// The box of a tensor, which in shared memory has no gaps.
struct Box {
    uint64_t map = 0;  ///< The generic address of the tensor map.
    std::span<const int32_t> corner;
    uint64_t shared = 0;
};

/// Returns the bytes that it wrote. Elements outside the tensor are zeros.
uint32_t load_box(Batch& batch, size_t lane, const Box& box);

/// Elements outside the tensor are left out. The map gives the type for an update.
void store_box(Batch& batch, size_t lane, const Box& box, std::optional<op::Update> update);

}  // namespace assay::model::bulk
