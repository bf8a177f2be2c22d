#pragma once

#include <array>

#include "cli/command.hpp"
#include "isa/amdgpu/modes.hpp"

namespace assay::cli {

/// The options that only AMD's code has.
struct AmdArguments {
    std::array<std::optional<std::string>, std::size(amdgpu::all_modes)> modes;
    bool wave64 = false;
    std::optional<std::string> lds;
    bool coarse = false;
    std::optional<std::string> extra;

    std::vector<Option> options(bool modes_are_required = false);

    [[nodiscard]] AmdOptions parsed() const;

    /// Those that were given, each after a space.
    [[nodiscard]] std::string command_line() const;
};

}  // namespace assay::cli
