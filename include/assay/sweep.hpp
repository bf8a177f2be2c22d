#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace assay {

/// Which inputs to generate. The same options give the same inputs on every device and in every release.
struct SweepOptions {
    enum class Mode {
        all,     ///< Every combination; the last input changes fastest.
        edges,   ///< Every combination of each type's corner values.
        random,  ///< `count` rows that mix uniform bits with boundary patterns.
    };

    /// The bits of the lowest and highest value, both included.
    struct Range {
        uint64_t low = 0;
        uint64_t high = 0;
    };

    static constexpr uint64_t most_inputs = uint64_t{1} << 40;

    Mode mode = Mode::all;
    uint64_t count = 0;
    uint64_t seed = 0;
    std::map<std::string, Range> ranges;                  ///< Narrows the named inputs by value.
    std::map<std::string, std::vector<uint64_t>> values;  ///< Gives the named inputs only these bits.
};

/// Which differences do not count. By default every bit counts.
struct Tolerance {
    bool any_nan = false;
    bool any_zero = false;
    uint64_t ulp = 0;  ///< Between numbers; it never makes +0 equal to -0, or a NaN equal to anything.
};

/// How two results differ, from least to most serious. An input counts under the most serious of its outputs.
enum class DifferenceClass : uint8_t {
    tolerated,
    nan_bits,       ///< Both are NaN.
    zero_sign,      ///< Both are zero.
    subnormal,      ///< Both are numbers, at least one subnormal.
    value,          ///< Any other two numbers.
    nan_or_number,  ///< Only one is NaN.
};

inline constexpr size_t difference_classes = 6;

}  // namespace assay
