#pragma once

// The base protocol, that of applegpu's hardware testbed. docs/protocol.md describes it.

#include <cstddef>
#include <cstdint>

namespace assay::pipe {

enum class BaseRequest : uint8_t {
    begin = 1,
    shader_bytes,
    shader_file,
    buffer_data,
    want_result,
    execute,
    group_memory,
};

enum class BaseReply : uint8_t { begin = 1, end, error, time, buffer };

inline constexpr uint32_t base_buffers = 16;
inline constexpr uint32_t protocol_version = 1;

/// For one message, and for all the buffers of a launch.
inline constexpr size_t largest_bytes = size_t{1} << 30;

}  // namespace assay::pipe
