#pragma once

// ShaderOptions as text and JSON, and their effect on a module.

#include "assay/shader_options.hpp"
#include "io/json_reader.hpp"
#include "lang/spirv/words.hpp"

namespace assay::spirv {

/// The names of the flags and of a suite's settings.
inline const std::vector<std::string> control_settings = {"round", "denorm", "signed-zero"};

/// Adds what a setting says: "zero", or for some widths "16=zero,32=nearest".
void add_controls(ShaderOptions& options, std::string_view setting, std::string_view text);

/// Such as {"round", "32=zero"}.
std::pair<std::string, std::string> setting_of(FloatControl control);

/// As in Vulkan's properties, such as "shaderRoundingModeRTZFloat32".
std::string property_of(FloatControl control);

/// The flags that give these options, each after a space.
std::string command_line(const ShaderOptions& options);

Json json_of(const ShaderOptions& options);
ShaderOptions read_options(const JsonField& field);

/// A valid module with the options applied. One that the user assembled keeps its own decorations.
Words with_options(const Words& words, const ShaderOptions& options, bool is_users_own);

}  // namespace assay::spirv
