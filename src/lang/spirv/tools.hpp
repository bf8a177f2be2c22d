#pragma once

// glslang and SPIRV-Tools. An Error has the line of the text, where that is known.

#include "lang/spirv/words.hpp"

namespace assay::spirv {

bool is_assembly(std::string_view text);
bool is_glsl_shader(std::string_view text);

/// Whether it is a whole module in any of the three forms.
inline bool is_shader(std::string_view code) {
    return is_spirv(code) || is_assembly(code) || is_glsl_shader(code);
}

/// GLSL's #line can number several texts. An Error's line is then this times that number, plus the line.
inline constexpr int lines_per_text = 1 << 24;

/// Each gives a valid module for Vulkan.
Words compile_glsl(const std::string& text, const std::string& kernel = "main");
Words assemble(const std::string& text);
Words module_of(const std::string& code);
Words optimized(const Words& words);

/// glslang cannot be stopped, so under a LoadingLimit it runs in the assay program, which is given this and a kernel's
/// name.
inline constexpr std::string_view compiler_argument = "--compile-glsl";
int serve_compiler(const std::string& kernel);

/// The looser layouts of blocks that a device may allow.
struct Layouts {
    bool scalar = true;
    bool standard_uniforms = true;
};

bool is_valid_with(const Words& words, Layouts layouts);

void validate(const Words& words);
std::string disassemble(const Words& words);

}  // namespace assay::spirv
