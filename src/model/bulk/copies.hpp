#pragma once

// Copies to and from shared memory that a thread starts, and does not wait for. They finish at once.

#include <optional>
#include <span>

#include "model/bulk/box_rows.hpp"
#include "model/bulk/reduction.hpp"

namespace assay::model::bulk {

/// A place in the shared memory of a cluster, and the mbarrier in the same group that learns of the bytes.
struct Delivery {
    uint64_t address = 0;
    uint64_t mbarrier = 0;

    /// If given, the bytes go to the same offsets in each group whose rank has a bit here.
    std::optional<uint32_t> ranks;
};

// Addresses and sizes of runs are multiples of 16.
void load_run(Batch& batch, size_t lane, Delivery to, uint64_t global, uint32_t bytes);
void store_run(Batch& batch, size_t lane, uint64_t global, uint64_t shared, uint32_t bytes,
               std::optional<Reduction> reduction);
void pass_run(Batch& batch, size_t lane, Delivery to, uint64_t shared, uint32_t bytes,
              std::optional<Reduction> reduction);

/// From a thread's registers, aligned to its size.
void pass_value(Batch& batch, size_t lane, Delivery to, std::span<const std::byte> value,
                std::optional<Reduction> reduction);

void load_box(Batch& batch, size_t lane, Delivery to, const Box& box);

/// The map gives the type for an update. Like the chip, it writes whole pieces of 16 bytes, even past the end of a row.
void store_box(Batch& batch, size_t lane, const Box& box, uint64_t shared, std::optional<op::Update> update);

}  // namespace assay::model::bulk
