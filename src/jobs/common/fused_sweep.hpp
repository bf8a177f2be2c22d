#pragma once

#include "assay/diff.hpp"
#include "lang/language.hpp"

namespace assay {

inline constexpr const char* fallback_warning =
    "the compiler treats a snippet differently inside the sweep kernel than on its own, so the sweep was done again on "
    "the general path";

/// `obstacle` is empty if the path can be taken. Throws an Error if it was asked for and cannot.
bool takes_fused_path(SweepPath asked, const std::string& obstacle, bool is_worthwhile);

/// Launches a kernel from a SweepWriter over the rows of its sweep.
class FusedSweep {
public:
    static constexpr uint32_t most_blocks = 8192;

    /// Whether such a kernel is quicker than moving that many rows to the device and back.
    static bool is_worthwhile(const DeviceInfo& device, uint64_t rows);

    /// With `first_rows_log2`, every row is sure to be cheap, so that launches can be that large from the start.
    FusedSweep(const Probe& probe, SweepModule module, std::optional<unsigned> first_rows_log2);

    /// The kernels that can hold the snippet, or null.
    static const SweepKernels* kernels_for(const Snippet& snippet);

    /// Rows are taken a whole block at a time. This is how many of `rows` that leaves for the kernel.
    static uint64_t coverable(uint64_t rows);

    /// Covers rows `first` up to `end`, which are both `coverable`, in blocks of at most 2^`largest_block_log2`.
    /// For each launch, `each` adds the kernel's own buffers and runs it.
    void cover(uint64_t first, uint64_t end, uint32_t largest_block_log2, uint32_t option,
               const std::function<void(Launch& launch, uint64_t rows_done)>& each);

    /// One launch, to which the caller adds the kernel's own buffers. Its first is put at the start of `room`.
    [[nodiscard]] Launch launch(const SweepSettings& settings, uint32_t blocks, std::span<std::byte> room) const;
    [[nodiscard]] size_t settings_bytes() const { return settings_.size(); }

    void run(const Launch& launch) const { kernel_.run(launch); }

private:
    /// How launches grow, while their time allows.
    struct Pace {
        unsigned first_rows_log2;
        double most_growth;
        Seconds longest_launch;
    };

    static Pace pace_for(const Probe& probe, std::optional<unsigned> first_rows_log2);

    SnippetKernel kernel_;
    std::vector<std::byte> settings_;
    Pace pace_;
};

}  // namespace assay
