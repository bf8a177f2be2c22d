#pragma once

#include <map>

#include <set>
#include "assay/snippet.hpp"
#include "lang/source.hpp"

namespace assay {

/// What a snippet is in every language.
struct SnippetCode {
    Isa isa = Isa::ptx;
    Source source;
    std::vector<Column> inputs;
    std::vector<Column> outputs;

    /// A row's outputs depend on its inputs alone: not on its place, other threads or memory.
    bool is_per_thread = true;
};

/// A module with one kernel, made around snippets.
struct WrappedModule {
    struct Origin {
        Snippet snippet;
        Place place;
    };

    std::string code;
    std::string kernel;
    std::map<int, Origin> origins;  ///< By line of the code, for the lines that came from a snippet.
    std::vector<std::string> warnings;

    /// Of machine code: the instructions that are the snippet's, and not the wrapper's. Empty if that is not known.
    std::set<std::string> own_instructions;

    /// Which of its launches may have a hazard. A fault of scheduling shows in the first.
    enum class Doubt : uint8_t { none, first_launch, each_launch } doubt = Doubt::none;
};

}  // namespace assay
