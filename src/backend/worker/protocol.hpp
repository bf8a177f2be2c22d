#pragma once

// The messages are those of remote/messages.hpp. Two things differ from the pipe:
// hello holds assay's version and the device's name, and the buffers' contents lie in shared memory.

#include <string_view>
#include "assay/error.hpp"

namespace assay::worker {

/// The worker is the assay program with this one argument, and these descriptors.
inline constexpr std::string_view worker_argument = "--worker";
inline constexpr int socket_descriptor = 3;
inline constexpr int messages_descriptor = 4;
inline constexpr int buffers_descriptor = 5;

/// Follows an error in a worker's reply.
struct Aftermath {
    Status status = Status::unspecified;
    bool is_device_lost = false;
};

}  // namespace assay::worker
