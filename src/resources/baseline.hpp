#pragma once

#include "io/json_reader.hpp"
#include "resources/kernel.hpp"

namespace assay::resources {

/// Lets some kernels get worse.
struct Exception {
    std::string kernel_pattern;
    std::string reason;
    std::optional<std::string> target;
    std::vector<std::string> metrics;  ///< Empty for all.
};

struct Baseline {  // NOLINT(bugprone-exception-escape): the JSON library's moves throw nothing.
    std::vector<Kernel> kernels;
    std::vector<Exception> exceptions;

    /// All of the file but the kernels, which an update keeps as the user wrote it.
    Json head;
};

Baseline empty_baseline();
Baseline read_baseline(const std::string& path);

/// In an order that does not depend on the linker's.
void write_baseline(const std::string& path, const Json& head, std::vector<Kernel> kernels);

}  // namespace assay::resources
