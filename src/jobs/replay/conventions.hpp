#pragma once

#include <functional>
#include <string>

#include "jobs/replay/stage.hpp"

namespace assay::replay {

/// Ways in which a plain fixture's module may change its own launch, where another tool has those.
class ModuleConventions {
public:
    /// Gives a u32 variable of the module, or 0.
    using ReadVariable = std::function<uint32_t(const std::string& name)>;

    virtual ~ModuleConventions() = default;

    /// Throws an Error if the module needs its variables read. It is called where they cannot be.
    virtual void require_no_variables(const Module& module) const = 0;

    /// The kernel that runs before each launch of `kernel`, if the module has it.
    [[nodiscard]] virtual std::string preparing_kernel(const std::string& kernel) const = 0;
    [[nodiscard]] virtual LaunchShape preparing_shape(const std::string& preparing_kernel,
                                                      const ReadVariable& read) const = 0;

    [[nodiscard]] virtual LaunchShape shape(LaunchShape of_fixture, const ReadVariable& read) const = 0;
};

}  // namespace assay::replay
