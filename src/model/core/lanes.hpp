#pragma once

// A lane is one thread. The model works on many at once, and counts them in warps of 32.

#include <array>
#include <cstdint>
#include <vector>

#include "support/simd.hpp"

namespace assay::model {

inline constexpr unsigned warp_size = 32;
inline constexpr uint32_t whole_warp = 0xffffffff;

/// Each lane's bit in its warp's mask. A vector unit loads these faster than it shifts.
inline constexpr auto lane_bits = [] {
    std::array<uint32_t, warp_size> bits{};
    for (unsigned lane = 0; lane < warp_size; ++lane) {
        bits.at(lane) = 1U << lane;
    }
    return bits;
}();

/// Before a loop over one warp: once vectorised, it is to have no jumps.
#if defined(__clang__)
#define ASSAY_LANES_OF_A_WARP
#else
#define ASSAY_LANES_OF_A_WARP _Pragma("GCC unroll 4")
#endif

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

/// Sets each result to the function of that lane's sources. The results may be one of the sources, and overlap no
/// other way.
template <typename Function, typename Result, typename... Values>
void map_warps(const Function& function, size_t warps, Result* results, const Values*... sources) {
    ASSAY_INDEPENDENT_LANES
    for (size_t lane = 0; lane < warps * warp_size; ++lane) {
        results[lane] = static_cast<Result>(function(sources[lane]...));
    }
}

/// The same with the processor's vector unit. The lanes are whole warps.
template <typename Function, typename Result, typename... Values>
void map_lanes(const Function& function, size_t lanes, Result* results, const Values*... sources) {
    const auto loop = [](Function each, size_t warps, Result* out, const Values*... in) {
        map_warps(each, warps, out, in...);
    };
    vectorised(loop, function, lanes / warp_size, results, sources...);
}

}  // namespace assay::model
