#pragma once

// CUDA C++ as the user wrote it. Its settings are lines of `#pragma assay`, so that a recording keeps them.

#include <optional>
#include <string>
#include <vector>

#include "lang/source.hpp"

namespace assay::cuda_cpp {

struct Settings {
    std::optional<std::string> function;  ///< The text is a file, and the snippet is this function of it.
    bool fast_math = false;
    std::vector<std::string> include_paths;
    std::optional<std::string> file;  ///< If set, the code keeps its lines, as those of this file.
};

/// Throws an Error for a pragma of ours that is not known.
Settings settings_in(const Source& source);

/// With spaces for its comments and the contents of its literals, so that all else keeps its place.
std::string bare_code(std::string_view text);

/// With spaces for any `main`, which NVRTC would refuse.
std::string without_main(std::string text);

/// Such as `in float x, y;`.
struct Declaration {
    bool is_output = false;
    std::string type;
    std::vector<std::string> names;
    int line = 0;
};

struct Statements {
    std::vector<Declaration> declarations;
    std::string includes;  ///< With `#line` before each.
    std::string body;      ///< With spaces for those two.
};

Statements split_statements(const Source& source);

bool declares_operands(std::string_view text);

/// What GLSL never has: a name with two underscores, or a call of one of C's float functions, such as expf.
bool has_marks_of_c(std::string_view text);

/// The names of the function's parameters, as far as its definition shows them.
std::vector<std::string> parameter_names(std::string_view text, std::string_view function);

}  // namespace assay::cuda_cpp
