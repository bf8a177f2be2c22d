#pragma once

// The operations of AMD's chips are pure functions of a Lane. Those on floats use the host's arithmetic, which the
// caller sets to round as the Setting says.

#include "number/float_format.hpp"

namespace assay::amd {

/// What an operation needs to know besides its sources.
struct Setting {
    bool clamps = false;  ///< Floats are clamped afterwards, so only integer operations look.
    bool is_ieee = false;
    bool saturates_f16 = false;
    bool keeps_f32_sources = false;              ///< For an operation that looks at denormals but passes them on.
    Rounding rounding = Rounding::nearest_even;  ///< The host's arithmetic rounds so too.
};

/// One lane's sources, zero-extended, after their modifiers and any flushing.
template <typename Word>
struct Lane {
    Word a, b, c, d;
    Setting setting;
};

using Narrow = Lane<uint32_t>;
using Wide = Lane<uint64_t>;

}  // namespace assay::amd
