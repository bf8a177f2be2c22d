#pragma once

#include "assay/diff.hpp"
#include "isa/sweep_kernel.hpp"
#include "probe/snippet_kernel.hpp"

namespace assay {

/// Launches a kernel from a SweepWriter over the rows of its sweep.
class FusedSweep {
public:
    static constexpr uint32_t most_blocks = 8192;

    /// Whether such a kernel is quicker than moving that many rows to the device and back.
    static bool is_worthwhile(const DeviceInfo& device, uint64_t rows);

    /// `is_quick` promises that the kernel does 2^32 rows well within any time-out.
    FusedSweep(const Probe& probe, SweepModule module, bool is_quick);

    /// Straight-line and short.
    static bool is_quick(const Snippet& snippet);

    /// Rows are taken a whole block at a time. This is how many of `rows` that leaves for the kernel.
    static uint64_t coverable(uint64_t rows);

    /// Covers rows `first` up to `end`, which are both `coverable`, in blocks of at most 2^`largest_block_log2`.
    /// For each launch, `each` adds the kernel's own buffers and runs it.
    void cover(uint64_t first, uint64_t end, uint32_t largest_block_log2, uint32_t option,
               const std::function<void(Launch& launch, uint64_t rows_done)>& each);

    void run(const Launch& launch) const { kernel_.run(launch); }

private:
    SnippetKernel kernel_;
    std::vector<std::byte> settings_;
    bool is_quick_;
};

}  // namespace assay
