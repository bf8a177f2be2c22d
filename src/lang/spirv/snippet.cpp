#include "lang/spirv/snippet.hpp"

#include <algorithm>
#include <mutex>

#include "lang/spirv/controls.hpp"
#include "lang/spirv/glsl_writer.hpp"
#include "lang/spirv/reflection.hpp"
#include "lang/spirv/tools.hpp"
#include "support/recent.hpp"
#include "support/text.hpp"

namespace assay::spirv {
namespace {

using Variable = ParsedSnippet::Variable;

/// Points at the first word of the line.
[[noreturn]] void blame(const Source& source, int line, const Error& error) {
    const std::vector<std::string_view> lines = split(source.text, '\n');
    if (line <= 0) {
        throw Error(error.kind(), fmt::format("{}: {}", source.name, error.what()));
    }
    line = std::min(line, static_cast<int>(lines.size()));
    source.fail({line, static_cast<int>(lines[line - 1].find_first_not_of(" \t") + 1)}, error.what(), error.kind());
}

void read_module(ParsedSnippet& snippet) {
    snippet.form = ParsedSnippet::Form::module;
    snippet.is_per_thread = false;
    try {
        snippet.words = module_of(snippet.source.text);
        const Reflection reflection = reflect(snippet.words);
        if (reflection.kernels.size() != 1) {
            bad_input("it has {}, and needs one", counted(reflection.kernels.size(), "compute entry point"));
        }
        const EntryPoint& kernel = reflection.kernels.front();
        if (kernel.signature.argument_bytes() != kernel.push_offset || kernel.group[1] * kernel.group[2] != 1) {
            bad_input("rows need groups along x and no push constants; run this module with replay or serve");
        }
        snippet.kernel = kernel.signature.name;
        snippet.group_size = kernel.group_constants[0] ? 0 : kernel.group[0];
        for (const auto& [number, binding] : kernel.bindings) {
            if (!binding.element) {
                bad_input(
                    "binding {} is not just an array of scalars, as a column of rows must be; run this module with "
                    "replay or serve",
                    number);
            }
            const bool is_plain =
                std::ranges::all_of(binding.name, is_name_letter) &&
                std::ranges::none_of(snippet.variables, [&name = binding.name](const Variable& other) {
                    return other.column.name == name;
                });
            snippet.variables.push_back({{is_plain ? binding.name : fmt::format("b{}", number), *binding.element},
                                         "",
                                         binding.is_read_only,
                                         !binding.is_read_only,
                                         number});
        }
    } catch (const Error& error) {
        blame(snippet.source, error.module_line(), error);
    }
}

std::vector<Column> columns_of(const ParsedSnippet& snippet, const std::optional<std::vector<std::string>>& entries,
                               bool Variable::*has_role) {
    std::vector<Column> columns;
    for (const Variable& variable : snippet.variables) {
        if (!entries && variable.*has_role) {
            columns.push_back(variable.column);
        }
    }
    for (const std::string& entry : entries.value_or(std::vector<std::string>())) {
        const size_t colon = entry.find(':');
        Column column =
            snippet.variable(entry.substr(entry.starts_with('%') ? 1 : 0, colon - (entry.starts_with('%') ? 1 : 0)))
                .column;
        const std::optional<ValueType> type =
            colon == std::string::npos ? column.type : find_type(entry.substr(colon + 1));
        if (!type || info(*type).bits != info(column.type).bits ||
            std::ranges::count(columns, column.name, &Column::name) != 0) {
            bad_input("{} is named twice, or its type is not as wide as {}", in_quotes(entry), info(column.type).name);
        }
        columns.push_back({column.name, *type});
    }
    return columns;
}

/// It remembers the last few, as compiling and validating each take longer than a GPU's whole sweep.
std::string module_of_glsl(const std::string& text, const ShaderOptions& options) {
    constexpr size_t remembered_modules = 16;
    static Recent<std::string> recent(remembered_modules);
    static std::mutex mutex;
    const std::string key = command_line(options) + '\n' + text;
    const std::lock_guard lock(mutex);
    if (std::optional<std::string> known = recent.find(key)) {
        return std::move(*known);
    }
    std::string module = bytes_of(with_options(compile_glsl(text), options, false));
    recent.add(key, module);
    return module;
}

}  // namespace

const Variable& ParsedSnippet::variable(const std::string& name) const {
    const auto found =
        std::ranges::find_if(variables, [&](const Variable& known) { return known.column.name == name; });
    if (found == variables.end()) {
        bad_input("{} has no operand named {}", source.name, in_quotes(name));
    }
    return *found;
}

void ParsedSnippet::choose_columns(const SnippetOptions& options) {
    inputs = columns_of(*this, options.inputs, &Variable::is_input);
    outputs = columns_of(*this, options.outputs, &Variable::is_output);
    if (form == Form::module && options.inputs && !options.outputs) {
        std::erase_if(
            outputs, [&](const Column& output) { return std::ranges::count(inputs, output.name, &Column::name) != 0; });
    }
}

std::optional<Isa> language_of(std::string_view text) {
    const std::vector<std::string_view> all = words(text);
    for (size_t index = 0; index + 1 < all.size(); ++index) {
        const bool declares_output = all[index] == "out" || all[index] == "inout" || all[index].ends_with(";out");
        if (all[index] == "=" && all[index + 1].starts_with("Op")) {
            return Isa::spirv;
        }
        if (all[index] == "#version" || (declares_output && find_glsl_type(all[index + 1]) != nullptr)) {
            return Isa::glsl;
        }
    }
    return std::nullopt;
}

ParsedSnippet parse_snippet(Isa language, Source source, const SnippetOptions& options) {
    ParsedSnippet snippet{{language, std::move(source)}};
    if (language == Isa::glsl ? is_glsl_shader(snippet.source.text) : is_assembly(snippet.source.text)) {
        read_module(snippet);
    } else if (language == Isa::glsl) {
        read_statements(snippet);
    } else {
        read_instructions(snippet, options);
    }
    snippet.choose_columns(options);
    return snippet;
}

WrappedModule build_glsl(const std::string& text, const std::vector<Snippet>& snippets, const ShaderOptions& options) {
    try {
        return {module_of_glsl(text, options), "main"};
    } catch (const Error& error) {
        const size_t number = error.module_line() / lines_per_text;
        const bool is_users = number >= 1 && number <= snippets.size();
        blame(snippets[is_users ? number - 1 : 0].code().source, is_users ? error.module_line() % lines_per_text : 0,
              error);
    }
}

WrappedModule wrap_for_rows(const Snippet& snippet, uint32_t group_size, const ShaderOptions& options) {
    const ParsedSnippet& code = parsed(snippet);
    if (code.form == ParsedSnippet::Form::statements) {
        return build_glsl(glsl_for_rows(snippet, group_size), {snippet}, options);
    }
    if (code.form == ParsedSnippet::Form::module) {
        if (code.group_size != 0 && group_size % code.group_size != 0) {
            bad_input("{0} has groups of {1} threads; add --group-size {1}", code.source.name, code.group_size);
        }
        return {bytes_of(with_options(code.words, options, code.isa == Isa::spirv)), code.kernel};
    }
    const auto [text, origins] = assembly_for_rows(snippet, group_size);
    try {
        return {bytes_of(with_options(assemble(text), options, false)), "main"};
    } catch (const Error& error) {
        blame(code.source, origins.contains(error.module_line()) ? origins.at(error.module_line()) : 0, error);
    }
}

}  // namespace assay::spirv
