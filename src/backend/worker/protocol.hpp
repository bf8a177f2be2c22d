#pragma once

// Private to one version of assay: a parent and its worker must be the same.

#include <cstdint>
#include <string_view>

namespace assay::worker {

/// The worker is the assay program with this one argument, and these descriptors.
inline constexpr std::string_view worker_argument = "--worker";
inline constexpr int socket_descriptor = 3;
inline constexpr int messages_descriptor = 4;
inline constexpr int buffers_descriptor = 5;

enum class Request : uint8_t {
    open,     ///< version, device name -> DeviceInfo
    compile,  ///< code, optimisation level -> Compilation
    run,      ///< module key, size of the buffers' memory, launch -> nothing
};

enum class Reply : uint8_t {
    done,
    error,         ///< Error
    not_compiled,  ///< Compile the module, then ask again.
};

}  // namespace assay::worker
