#pragma once

// The chip has no atomics for less than a word, so the compiler loads and swaps the whole word around a byte or a half.
// That word may stick out of the end of its buffer. What sticks out then reads as zeros, and only changing it is a
// fault.

#include "model/core/warp_access.hpp"
#include "model/sass/builder.hpp"

namespace assay::model::sm90 {

/// Each changes the last action, which is that access of 32 bits. They do nothing unless the code swaps words.
void let_load_reach_last_word(Builder& builder, Space space, const LaneAddresses& address, Word result);
void let_swap_reach_last_word(Builder& builder, Space space, const LaneAddresses& address, Wide expected,
                              Wide replacement, Wide old);

}  // namespace assay::model::sm90
