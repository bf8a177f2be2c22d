#pragma once

// Constant banks. Those that are not named here come whole from the cubin.

#include <vector>

#include "model/core/address_space.hpp"
#include "runtime/backend.hpp"

namespace assay::model::sm90 {

inline constexpr unsigned launch_bank = 0;
inline constexpr unsigned variables_bank = 3;

/// In bank 0.
inline constexpr size_t first_argument_offset = 0x210;

/// A thread's stack grows down from this address of its local memory.
inline constexpr uint32_t top_of_stack = 0xfffdc0;

/// Bank 0: what the driver tells a kernel of its launch, and then the arguments.
std::vector<std::byte> launch_constants(const KernelCall& call, uint32_t local_bytes);

/// Whether the model has the driver's value for those four bytes of bank 0.
bool is_known_launch_constant(uint64_t offset);

}  // namespace assay::model::sm90
