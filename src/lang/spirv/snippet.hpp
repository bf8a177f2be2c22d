#pragma once

// Snippets for Vulkan. docs/vulkan.md gives their forms.

#include "assay/shader_options.hpp"
#include "lang/snippet_code.hpp"
#include "lang/spirv/words.hpp"

namespace assay::spirv {

inline bool is_for_vulkan(Isa isa) {
    return isa == Isa::glsl || isa == Isa::spirv;
}

struct ParsedSnippet : SnippetCode {
    enum class Form {
        statements,    ///< GLSL.
        instructions,  ///< SPIR-V.
        module,
    };

    /// An operand as the text has it.
    struct Variable {
        Column column;
        std::string type_name;  ///< GLSL's.
        bool is_input = false;
        bool is_output = false;
        uint32_t binding = 0;  ///< In a module.
    };

    Form form = Form::statements;
    std::vector<Variable> variables;

    // Of statements. Both texts have the source's lines.
    std::string globals;
    std::string body;
    std::vector<std::string> functions;
    bool has_other_globals = false;

    // Of a module.
    Words words;
    std::string kernel = "main";
    uint32_t group_size = 0;

    [[nodiscard]] const Variable& variable(const std::string& name) const;

    /// Sets the inputs and outputs from the variables, and from the user's lists.
    void choose_columns(const SnippetOptions& options);
};

inline const ParsedSnippet& parsed(const Snippet& snippet) {
    return static_cast<const ParsedSnippet&>(snippet.code());
}

/// Nothing for text that is plainly in neither language.
std::optional<Isa> language_of(std::string_view text);

ParsedSnippet parse_snippet(Isa language, Source source, const SnippetOptions& options);
void read_statements(ParsedSnippet& snippet);
void read_instructions(ParsedSnippet& snippet, const SnippetOptions& options);

/// The text of the kernel that runs a row a thread. Binding k is column k of the inputs and then the outputs.
std::string glsl_for_rows(const Snippet& snippet, uint32_t group_size);

/// The same, and the snippet's line for each of its own that has one.
std::pair<std::string, std::map<int, int>> assembly_for_rows(const Snippet& snippet, uint32_t group_size);

/// The texts are numbered from 1 in `text`, with #line.
WrappedModule build_glsl(const std::string& text, const std::vector<Snippet>& snippets, const ShaderOptions& options);

WrappedModule wrap_for_rows(const Snippet& snippet, uint32_t group_size, const ShaderOptions& options);

}  // namespace assay::spirv
