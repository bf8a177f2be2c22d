#pragma once

#include <map>

#include "assay/probe.hpp"

namespace assay {

struct TimingOptions {
    static constexpr unsigned most_repeats = 1001;

    std::map<std::string, uint64_t> values;  ///< What the inputs start as. In PTX the others are 1, and in SASS 0.

    /// For PTX, the input that each output feeds. Left out, it is the one of its name, else the first of its type or
    /// width.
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

/// Throws an Error for a model, and if the compiler does not keep the chain of copies whole.
Timing time_snippet(const std::shared_ptr<Device>& device, const Snippet& snippet, const TimingOptions& options);

}  // namespace assay
