#pragma once

#include <span>

#include "lang/ptx/writer.hpp"

namespace assay::ptx {

/// In the next copy of a snippet, an input gets this copy's output, or what one of its inputs was.
struct Feed {
    size_t input = 0;
    size_t source = 0;
    bool is_from_output = true;
};

/// The copies take turns in `chains` chains, which share the inputs that nothing feeds.
/// The first buffer has a 64-bit word for each input, then the trips of the loop, then a zero.
/// The second gets `timing_words(snippet)` such words a thread. The first has its clock before the loop and after.
WrappedModule wrap_for_timing(const Snippet& snippet, std::span<const Feed> feeds, unsigned copies, unsigned chains,
                              const DeviceInfo& device);

inline size_t timing_words(const Snippet& snippet) {
    return 1 + snippet.inputs().size();
}

/// Copies that share nothing, to count their instructions. Each has a load for an input and a store for an output.
WrappedModule wrap_apart(const Snippet& snippet, unsigned copies, const DeviceInfo& device);

}  // namespace assay::ptx
