#pragma once

#include "model/rdna/effect.hpp"

namespace assay::model::rdna {

/// What an atomic does to a word of memory, in LDS or outside.
struct Atomic {
    /// `first` and `second` are its data, in the order of the operands.
    std::function<uint64_t(uint64_t old, uint64_t first, uint64_t second, Mode mode)> update;
    unsigned bytes = 4;
    bool is_float = false;
};

/// Nothing for an instruction that is none.
std::optional<Atomic> atomic_of(const Site& site);

}  // namespace assay::model::rdna
