#pragma once

// A lane is one thread. The model works on many at once, and counts them in warps of 32.

#include <cstdint>
#include <vector>

#include "support/simd.hpp"

namespace assay::model {

inline constexpr unsigned warp_size = 32;
inline constexpr uint32_t whole_warp = 0xffffffff;

/// An array with a value for each lane of a batch. Narrower values are kept zero-extended in 32 bits.
struct Slot {
    uint32_t index = 0;
    bool is_wide = false;  ///< Its values have 64 bits, and it takes up the next index too.
};

template <typename Value>
struct Lanes {
    uint32_t index = 0;

    [[nodiscard]] Slot slot() const { return {index, sizeof(Value) == sizeof(uint64_t)}; }
};

using Word = Lanes<uint32_t>;
using Wide = Lanes<uint64_t>;

/// A bit for each lane, a word a warp.
using LaneMask = std::vector<uint32_t>;

/// Sets each result to the function of that lane's sources, with the processor's vector unit. The lanes are whole
/// warps. The results may be one of the sources, and overlap no other way.
template <typename Function, typename Result, typename... Values>
void map_lanes(const Function& function, size_t lanes, Result* results, const Values*... sources) {
    const auto loop = [](Function each, size_t warps, Result* out, const Values*... in) {
        ASSAY_INDEPENDENT_LANES
        for (size_t lane = 0; lane < warps * warp_size; ++lane) {
            out[lane] = static_cast<Result>(each(in[lane]...));
        }
    };
    vectorised(loop, function, lanes / warp_size, results, sources...);
}

}  // namespace assay::model
