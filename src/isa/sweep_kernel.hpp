#pragma once

// What the host and a kernel that generates a sweep agree on, in every language.

#include <numeric>

#include "assay/sweep.hpp"
#include "isa/snippet_code.hpp"
#include "number/sweep.hpp"

namespace assay {

/// The start of a sweep kernel's first buffer; its `SweepModule::tables` follow.
/// Each group of `sweep_group_size` threads takes one block of rows.
struct SweepSettings {
    uint64_t first_row = 0;  ///< A multiple of the block's size.
    uint32_t block_rows_log2 = 0;
    uint32_t option = 0;     ///< Each kernel says what for.
    uint64_t zeros[2] = {};  ///< Hide from the compiler that two snippets get the same inputs.
};

inline constexpr uint32_t sweep_group_size = 256;
inline constexpr uint32_t smallest_block_rows_log2 = 11;
inline constexpr uint32_t largest_block_rows_log2 = 24;

/// The table from which a kernel draws random values of a type: three words for each pattern.
inline std::vector<uint64_t> pattern_words(ValueType type) {
    std::vector<uint64_t> words;
    for (const Pattern& pattern : patterns_of(type)) {
        words.insert(words.end(), {pattern.from_random, pattern.from_previous, pattern.flipped});
    }
    return words;
}

/// A snippet in a sweep.
struct SweepSide {
    Snippet snippet;
    std::vector<size_t> inputs;   ///< For each of the snippet's inputs, its column in the sweep.
    std::vector<size_t> outputs;  ///< The snippet's outputs that are used, in order.

    /// With all of its columns, in their own order.
    static SweepSide whole(const Snippet& snippet) {
        SweepSide side{snippet, std::vector<size_t>(snippet.inputs().size()),
                       std::vector<size_t>(snippet.outputs().size())};
        std::iota(side.inputs.begin(), side.inputs.end(), 0);
        std::iota(side.outputs.begin(), side.outputs.end(), 0);
        return side;
    }
};

struct SweepModule {
    WrappedModule wrapped;
    std::vector<uint64_t> tables;
};

/// The diff kernel's second buffer, which it adds to. `SweepSettings::option` is the number of examples wanted.
struct DiffCounts {
    static constexpr uint64_t no_example = UINT64_MAX;

    /// The last bin is for differences that have no distance.
    static constexpr size_t bins = 66;

    uint64_t inputs[difference_classes][bins] = {};
    uint64_t examples[sweep_group_size] = {};  ///< The first rows that differ, rising. Start them at `no_example`.
};

/// The number under which a kernel counts such a difference.
constexpr uint32_t class_code(DifferenceClass kind, bool is_tolerated = false) {
    return static_cast<uint32_t>(is_tolerated ? DifferenceClass::tolerated : kind);
}

/// Its third buffer has one of these for each block, which it overwrites.
struct BlockWorst {
    uint64_t ulp = 0;
    uint64_t row = 0;
};

}  // namespace assay
