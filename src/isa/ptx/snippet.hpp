#pragma once

#include "assay/snippet.hpp"
#include "isa/ptx/body.hpp"

namespace assay::ptx {

struct ParsedSnippet {
    Source source;
    std::vector<Statement> statements;
    Body body;
    std::vector<Column> inputs;
    std::vector<Column> outputs;

    /// Registers that may be read without having been written. A wrapper sets them to zero.
    std::vector<size_t> zeroed_registers;

    /// A row's outputs depend on its inputs alone: not on its place, other threads or memory.
    bool is_per_thread = true;
    bool has_branches = false;
};

}  // namespace assay::ptx
