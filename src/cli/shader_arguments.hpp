#pragma once

#include <array>

#include "assay/shader_options.hpp"
#include "cli/command.hpp"

namespace assay::cli {

/// The options for GLSL and SPIR-V.
struct ShaderArguments {
    std::array<std::optional<std::string>, 3> controls;  ///< In the order of spirv::control_settings.
    bool contract = false;
    bool optimize = false;

    std::vector<Option> options();
    [[nodiscard]] ShaderOptions parsed() const;
};

}  // namespace assay::cli
