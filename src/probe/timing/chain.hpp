#pragma once

#include "probe/timing/timing.hpp"

namespace assay {

/// Copies of a snippet in a loop, each waiting for the one before. It comes in two lengths.
class Chain {
public:
    static constexpr uint32_t warp_size = 32;

    virtual ~Chain() = default;

    /// Runs one group. Returns each thread's clock before the loop and after it.
    [[nodiscard]] virtual std::vector<std::array<uint32_t, 2>> clocks(bool is_doubled, uint32_t threads,
                                                                      uint32_t trips) const = 0;

    unsigned copies = 32;  ///< In the shorter loop.
    Timing description;    ///< All but the figures.
};

std::unique_ptr<Chain> make_ptx_chain(const std::shared_ptr<Device>& device, const Snippet& snippet,
                                      const TimingOptions& options);
std::unique_ptr<Chain> make_sass_chain(const std::shared_ptr<Device>& device, const Snippet& snippet,
                                       const TimingOptions& options);

}  // namespace assay
