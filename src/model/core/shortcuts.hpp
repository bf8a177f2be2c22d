#pragma once

// Lets index arithmetic, and loads and stores of consecutive addresses, run on Linear values.

#include <vector>

#include "model/core/program.hpp"

namespace assay::model {

/// A whole slot plus a constant.
struct LinearSource {
    Slot slot;
    uint64_t offset = 0;
    bool is_signed = false;
};

enum class LinearOperation : uint8_t {
    copy,          ///< The first source.
    sum,           ///< Of the first two.
    multiply_add,  ///< The product of the first two, plus any third.
};

/// The result and the sources have 32 or 64 bits, and the sources are extended to the result's width.
void add_arithmetic_shortcut(Step& step, LinearOperation operation, Slot result, std::vector<LinearSource> sources);

/// For a plain load or store of one element a lane. `data` is wide just if the element has 8 bytes, and a load fills it
/// up with zeros.
void add_access_shortcut(Step& step, Space space, Access access, size_t bytes, LinearSource address, Slot data);

}  // namespace assay::model
