#pragma once

// Constant banks. Those that are not named here come whole from the cubin.

#include <vector>

#include "model/core/address_space.hpp"
#include "runtime/launch.hpp"

namespace assay::model::sm90 {

inline constexpr unsigned launch_bank = 0;
inline constexpr unsigned variables_bank = 3;

/// In bank 0. A kernel that reads it uses the reserved shared memory.
inline constexpr size_t reserved_scratch_offset = 0x6c;

/// A thread's stack grows down from this address of its local memory.
inline constexpr uint32_t top_of_stack = 0xfffdc0;

/// Bank 0: what the driver tells a kernel of its launch, and then the arguments.
std::vector<std::byte> launch_constants(const LaunchShape& shape, uint64_t shared_bytes, uint32_t local_bytes,
                                        std::span<const std::byte> arguments);

/// Whether the model has the driver's value for those four bytes of bank 0.
bool is_known_launch_constant(uint64_t offset);

}  // namespace assay::model::sm90
