#pragma once

#include <map>

#include "assay/probe.hpp"

namespace assay {

struct TimingOptions {
    static constexpr unsigned most_repeats = 1001;

    std::map<std::string, uint64_t> values;  ///< What the inputs start as. The others are 1, or 0 in raw words.

    /// In compiled code, the input that each output feeds. Left out, it is the one of its name, else the first of its
    /// type or width.
    std::map<std::string, std::string> feeds;

    unsigned repeats = 11;
    ProbeOptions probe;
};

struct Spread {
    double median = 0;
    double least = 0;
    double most = 0;
};

/// Cycles of one multiprocessor, for one copy of a snippet in one warp.
struct Timing {
    Spread latency;   ///< With one warp.
    Spread interval;  ///< With `warps` of them.
    unsigned warps = 0;
    double instructions = 0;  ///< In the machine code, for each copy.
    std::string chain;        ///< Such as "d -> a".
    std::string machine_code;
    Receipt receipt;
};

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

}  // namespace assay
