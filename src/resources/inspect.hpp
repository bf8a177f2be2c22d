#pragma once

#include <functional>

#include "resources/kernel.hpp"

namespace assay::resources {

struct InspectOptions {
    std::string kernel_pattern;

    /// Only these, of which each may be a list with commas. "sm_90" also takes sm_90a. PTX is compiled for each, or
    /// else for its own.
    std::vector<std::string> targets;

    LaunchSize launch;  ///< It goes before a capture's own.
    bool with_hashes = false;
};

struct Inspection {
    struct File {
        std::string path;
        std::string sha256;         ///< Of the machine code: the file, or for PTX its cubins.
        std::string source_sha256;  ///< Of PTX.
    };

    std::vector<File> files;
    std::vector<Kernel> kernels;
    std::vector<std::string> notes;
};

/// Each path is a module, a file that holds modules, a capture or a folder of captures. Throws an Error if there is no
/// kernel that the options select.
Inspection inspect(const std::vector<std::string>& paths, const InspectOptions& options);

}  // namespace assay::resources
