#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace assay {

/// The floating-point modes of an AMD kernel. docs/amd.md gives their values.
struct AmdModes {
    /// Left out, these two are 1. gfx12 lacks them, and a receipt then warns of those that were given.
    std::optional<unsigned> ieee;
    std::optional<unsigned> dx10_clamp;

    std::optional<unsigned> denorm32;  ///< Left out, both are 3: denormals are kept.
    std::optional<unsigned> denorm16;

    std::optional<unsigned> round32;  ///< Left out, these are 0.
    std::optional<unsigned> round16;
    std::optional<unsigned> fp16_overflow;

    bool operator==(const AmdModes&) const = default;
};

/// How a snippet for AMD's GPUs runs.
struct AmdOptions {
    static constexpr uint32_t most_lds_bytes = 65536;
    static constexpr size_t most_extra_bytes = size_t{64} << 20;

    AmdModes modes;
    bool wave64 = false;
    uint32_t lds_bytes = 4096;
    bool coarse = false;  ///< The rows are in the device's memory, not the host's.

    /// Each group has these after its rows.
    std::string extra;

    /// The last group is padded only to whole waves.
    bool shortens_last_group = false;

    [[nodiscard]] unsigned wave_size() const { return wave64 ? 64 : 32; }

    bool operator==(const AmdOptions&) const = default;
};

}  // namespace assay
