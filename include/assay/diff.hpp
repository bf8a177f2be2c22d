#pragma once

#include <array>
#include <functional>
#include <optional>

#include "assay/probe.hpp"
#include "assay/sweep.hpp"

namespace assay {

/// Told how many inputs are done, and of how many; the total is 0 where it is not known. May throw to stop the work.
using Progress = std::function<void(uint64_t done, uint64_t total)>;

enum class SweepPath {
    automatic,
    general,  ///< The host generates inputs and reduces results. It serves any pairing.
    fused,    ///< One kernel does it all. It needs one device, one optimisation level and per-thread snippets.
};

/// One of several parts of a job.
struct Shard {
    static constexpr uint32_t most = 1 << 20;

    uint32_t index = 0;  ///< From 0.
    uint32_t count = 1;

    bool operator==(const Shard&) const = default;
};

struct DiffOptions {
    static constexpr unsigned most_examples = 256;

    Tolerance tolerance;
    unsigned examples = 5;
    SweepPath path = SweepPath::automatic;
    Progress progress;
    Shard shard;
};

struct DiffExample {
    uint64_t index = 0;  ///< In the order of the sweep or rows, from 0.
    std::vector<uint64_t> inputs;
    std::vector<uint64_t> a;
    std::vector<uint64_t> b;
    DifferenceClass kind = DifferenceClass::value;
    uint64_t ulp = 0;  ///< 0 unless two numbers differ.
};

struct DiffReport {
    /// Bin 0 counts distances of 1 ulp, and bin k those above 2^(k-1) up to 2^k.
    static constexpr size_t ulp_bins = 65;

    std::vector<Column> input_columns;
    std::vector<Column> output_columns;

    uint64_t inputs = 0;
    uint64_t different = 0;   ///< Without the tolerated ones.
    bool exhaustive = false;  ///< Every value was tried that the ranges and fixed values allow.
    SweepPath path = SweepPath::general;

    /// These three include tolerated differences. For integers an ulp is 1.
    std::array<uint64_t, difference_classes> classes{};
    std::array<uint64_t, ulp_bins> ulp_histogram{};
    std::optional<DiffExample> worst;  ///< The first input at the largest distance.

    std::vector<DiffExample> examples;  ///< The first inputs that differ.

    Receipt receipt_a;
    Receipt receipt_b;
    std::vector<std::string> warnings;

    uint64_t inputs_of_all_shards = 0;

    [[nodiscard]] uint64_t max_ulp() const { return worst ? worst->ulp : 0; }
};

/// The inputs of a comparison. Inputs and outputs pair by name; where no name is shared, by position.
std::vector<Column> paired_inputs(const Snippet& a, const Snippet& b);

DiffReport diff(const Probe& a, const Probe& b, const SweepOptions& sweep, const DiffOptions& options = {});

/// `inputs` has the columns of `paired_inputs`.
DiffReport diff(const Probe& a, const Probe& b, const Rows& inputs, const DiffOptions& options = {});

}  // namespace assay
