#pragma once

// assay's own messages, which the worker and the pipe share. docs/protocol.md has their fields.

#include <cstdint>

#include "support/fail.hpp"

namespace assay::remote {

inline constexpr uint8_t first_extension = 128;

enum class Request : uint8_t {
    hello = first_extension,
    compile,
    run,

    // These three add to the base protocol's next execute, and have no reply.
    set_kernel,
    set_timeout,
    set_arguments,

    run_grouped,  ///< A run, after its grouping.
};

enum class Reply : uint8_t {
    done = first_extension,
    error,
    not_compiled,  ///< Compile the module, then ask again.
};

/// Calls `read`, which throws bad_input for a malformed reply. That is the device's failure, not the user's.
template <typename Read>
auto read_reply(const Read& read) {
    try {
        return read();
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::bad_input) {
            throw;
        }
        unsupported("the reply does not follow the protocol: {}", error.what());
    }
}

}  // namespace assay::remote
