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
};

ParsedSnippet parse_snippet(Source source, const SnippetOptions& options);

}  // namespace assay::ptx
