#pragma once

#include "lang/ptx/body.hpp"
#include "lang/snippet_code.hpp"

namespace assay::ptx {

struct ParsedSnippet : SnippetCode {
    std::vector<Statement> statements;
    Body body;

    /// Registers that may be read without having been written. A wrapper sets them to zero.
    std::vector<size_t> zeroed_registers;

    bool has_branches = false;
    size_t instructions = 0;

    /// Of compiled code: the functions and variables that it uses. Its body then has only the operands' registers.
    std::string outer_code;
};

/// For an entry NAME:TYPE of the flag.
void retype(Column& column, std::string_view type_name, std::string_view flag);

ParsedSnippet parse_snippet(Source source, const SnippetOptions& options);

}  // namespace assay::ptx
