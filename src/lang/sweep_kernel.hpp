#pragma once

// What the host and a kernel that generates a sweep agree on, in every language.

#include <numeric>

#include "assay/probe.hpp"
#include "assay/sweep.hpp"
#include "lang/snippet_code.hpp"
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

/// A side of a comparison, with the probe that runs its snippet alone.
struct ProbedSide {
    const Probe& probe;
    const SweepSide& columns;
};

/// A language's kernels that generate a sweep's rows themselves. Their snippets are per-thread.
class SweepKernels {
public:
    virtual ~SweepKernels() = default;

    [[nodiscard]] virtual bool can_hold(const Snippet& /*snippet*/) const { return true; }

    /// Whether the device has what they need beyond the snippet.
    [[nodiscard]] virtual bool can_run_on(Device& /*device*/) const { return true; }

    /// For a snippet that is sure to be cheap, the log of the rows that a GPU may get in its first launch.
    [[nodiscard]] virtual std::optional<unsigned> first_rows_log2(const Snippet& /*snippet*/) const {
        return std::nullopt;
    }

    /// It runs both sides, and compares their outputs as the types of `outputs`.
    [[nodiscard]] virtual SweepModule for_diff(ProbedSide a, ProbedSide b, const std::vector<Column>& outputs,
                                               const Sweep& sweep, Tolerance tolerance) const = 0;

    /// It writes the digest of each block to its second buffer.
    [[nodiscard]] virtual SweepModule for_digest(const Probe& probe, const Sweep& sweep) const = 0;

    /// It stores the outputs in its second buffer, laid out as Rows of `SweepSettings::option` rows. A row's place is
    /// its number modulo that, which must be a power of two. Null if the language has none.
    using ResultsKernel = SweepModule (*)(const Snippet& snippet, const Sweep& sweep, const DeviceInfo& device);
    [[nodiscard]] virtual ResultsKernel for_results() const { return nullptr; }
};

}  // namespace assay
