#pragma once

#include "cli/command.hpp"
#include "resources/inspect.hpp"

namespace assay::cli {

/// What `inspect` and `screen --baseline` share: which kernels, and how they are launched.
struct KernelArguments {
    std::string kernel;
    std::vector<std::string> targets;
    std::optional<std::string> threads;
    std::optional<std::string> shared;

    std::vector<Option> options();

    [[nodiscard]] bool are_given() const { return !kernel.empty() || !targets.empty() || threads || shared; }
    [[nodiscard]] resources::LaunchSize launch() const;

    /// Tells the user what was left out, and which compiler took PTX.
    [[nodiscard]] resources::Inspection inspect(const std::vector<std::string>& paths, bool with_hashes = false) const;
};

}  // namespace assay::cli
