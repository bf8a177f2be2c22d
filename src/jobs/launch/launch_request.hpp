#pragma once

#include "assay/probe.hpp"
#include "jobs/launch/argument.hpp"

namespace assay {

/// One launch of a kernel in a file. What is left out comes from Triton's metadata, if there is any.
struct LaunchRequest {
    std::string path;
    std::string kernel;
    std::vector<std::string> arguments;
    std::optional<Dim3> grid;
    std::optional<Dim3> block;
    std::optional<uint32_t> shared_bytes;
    Grouping grouping;
    CompilerFlags flags;
    std::string output_folder;  ///< If set, each buffer is written there as arg-K.npy.
    Seconds timeout = default_timeout;
};

struct LaunchResult {
    struct Array {
        size_t argument = 0;
        LaunchArgument contents;
        bool has_changed = false;
    };

    std::string kernel;
    std::vector<Array> buffers;
    Receipt receipt;
};

LaunchResult launch_from_file(const LaunchRequest& request, Device& device);

}  // namespace assay
