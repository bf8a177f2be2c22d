#pragma once

#include <functional>
#include <vector>

#include "runtime/backend.hpp"

namespace assay {

struct ReachedRows {
    DeviceAddress address = 0;
    size_t pitch = 0;
    Extent extent;
    bool is_written = false;
};

/// As a HostCall, it does on the host what a GPU would do. So it lists the memory that it has reached, and unlike a
/// program's own function it tells the host's threads nothing.
struct LibraryWork {
    std::function<std::vector<ReachedRows>()> run;

    void operator()() const { run(); }

    /// Null for any other command.
    static const LibraryWork* in(const Command& command) {
        const HostCall* const call = std::get_if<HostCall>(&command);
        return call == nullptr ? nullptr : call->target<LibraryWork>();
    }
};

}  // namespace assay
