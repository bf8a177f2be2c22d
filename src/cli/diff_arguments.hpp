#pragma once

#include "cli/diff_output.hpp"
#include "cli/input_arguments.hpp"
#include "cli/probe_arguments.hpp"

namespace assay::cli {

struct DiffArguments {
    ProbeArguments a;
    InputArguments inputs;
    DiffOutputArguments output;

    std::optional<std::string> second_snippet;  ///< From a program. A command line has it among the assignments.
    std::optional<std::string> device_b;
    std::optional<std::string> isa_b;
    std::optional<std::string> opt_level_b;
    std::optional<std::string> inputs_b;
    std::optional<std::string> outputs_b;
    bool is_binary_b = false;

    std::optional<std::string> host;
    std::string host_flags;
    std::string prototype;
    std::optional<std::string> exact;
    std::string rounding;

    std::string nan;
    std::string zero;
    std::string ulp = "0";
    std::string examples = "5";
    std::string path;
    std::optional<std::string> shard;

    /// All but the snippets, the assignments and the output's.
    std::vector<Option> options();

    /// Throws an Error for an option of one kind of side B beside another kind.
    void refuse_stray_options() const;
    void require_no_second_snippet();

    /// Takes B's snippet, if there is one, from the front of the assignments.
    std::optional<std::string> take_second_snippet();

    [[nodiscard]] DiffOptions diff_options() const;
    [[nodiscard]] DiffOutput open_output() const {
        return DiffOutput(output, shard ? std::optional(diff_options()) : std::nullopt);
    }
};

/// Throws an Error for raw words whose registers are not named. `suffix` ends the names of the side's options.
Snippet read_side(const ProbeArguments& arguments, const SnippetText& text, std::string_view suffix);

// The two kinds of side B. Each returns the exit code.
int diff_snippets(DiffArguments& arguments);
int diff_against_host(DiffArguments& arguments);

}  // namespace assay::cli
